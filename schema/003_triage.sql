-- Format 3: a triage describes the change that it is about, so that it can follow that change
-- through a rebase or a squash, and no other.

ALTER TABLE triage ADD COLUMN commit_sha TEXT;
ALTER TABLE triage ADD COLUMN branch TEXT;
ALTER TABLE triage ADD COLUMN subject TEXT;
ALTER TABLE triage ADD COLUMN pull_request TEXT;
ALTER TABLE triage ADD COLUMN failing INTEGER NOT NULL DEFAULT 1;
ALTER TABLE triage ADD COLUMN time_ratio INTEGER; -- in thousandths, where time was measured
ALTER TABLE triage ADD COLUMN code BLOB;
ALTER TABLE triage ADD COLUMN source_version TEXT; -- of the kernel's file
ALTER TABLE triage ADD COLUMN figures_before TEXT; -- NULL for a new kernel, or if not known
ALTER TABLE triage ADD COLUMN code_before BLOB;
ALTER TABLE triage ADD COLUMN source_version_before TEXT;
ALTER TABLE triage ADD COLUMN line_sum TEXT; -- of all device code
ALTER TABLE triage ADD COLUMN line_sum_before TEXT;
-- Format 2 gave a triage to any regression of its target that was no worse. Builds up to this one
-- keep what they had.
ALTER TABLE triage ADD COLUMN last_build_of_format_2 INTEGER;

UPDATE triage SET last_build_of_format_2 = (SELECT max(id) FROM build),
    (commit_sha, branch, subject, pull_request) =
        (SELECT sha, b.branch, b.subject, b.pull_request
         FROM build b JOIN git_commit c ON c.id = b.commit_id WHERE b.id = triage.build_id);

-- The other builds that a triage's change was found in. The evidence for that may be pruned later.
CREATE TABLE triage_landing (
    build_id  INTEGER NOT NULL REFERENCES build ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    triage_id INTEGER NOT NULL REFERENCES triage ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    symbol_id INTEGER NOT NULL,
    source_id INTEGER,
    PRIMARY KEY (build_id, triage_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX triage_landing_by_triage ON triage_landing (triage_id);

CREATE INDEX derived_regression_triaged ON derived_regression (symbol_id)
    WHERE triage_id IS NOT NULL;
CREATE INDEX derived_regression_of_time ON derived_regression (index_id, after_record_id)
    WHERE rule = 'time';

-- How a regression's kernel was timed against the build before, when it came in and since.
CREATE TABLE derived_time (
    index_id      INTEGER NOT NULL REFERENCES derived_index ON DELETE CASCADE,
    regression_id INTEGER NOT NULL,
    position      INTEGER NOT NULL,
    ratio         INTEGER NOT NULL, -- in thousandths
    PRIMARY KEY (index_id, regression_id, position)
) STRICT, WITHOUT ROWID;
