-- Format 2: what users say of a regression is a trail that is only added to.

DROP INDEX triage_by_build;
ALTER TABLE triage RENAME TO triage_of_format_1;

-- Names a regression by facts, since the index is a cache: the latest one of a kernel as of a
-- build. The row outlives that build, and then goes by the figures, as it does after a merge.
CREATE TABLE triage (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id    INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    variant       TEXT NOT NULL,
    build_id      INTEGER NOT NULL,
    build_time    INTEGER NOT NULL,
    target_branch TEXT, -- that the build is merged into; NULL for the default branch
    symbol_id     INTEGER NOT NULL,
    arch_id       INTEGER,
    source_id     INTEGER,
    diagnostic    TEXT, -- its message; '' for the kernel's figures, and NULL for either
    figures       TEXT NOT NULL -- a JSON array of the record's first metrics, in stored order
) STRICT;
CREATE INDEX triage_by_build ON triage (build_id);
CREATE INDEX triage_by_symbol ON triage (symbol_id);

CREATE TABLE triage_entry (
    id        INTEGER PRIMARY KEY,
    triage_id INTEGER NOT NULL REFERENCES triage ON DELETE CASCADE,
    time      INTEGER NOT NULL,
    accepted  INTEGER NOT NULL,
    note      TEXT,
    author    TEXT -- the name of a token
) STRICT;
CREATE INDEX triage_entry_by_triage ON triage_entry (triage_id);

INSERT INTO triage
SELECT t.id, b.project_id, variant, b.id, b.time, target_branch, t.symbol_id, t.arch_id,
       t.source_id, NULL,
       ifnull((SELECT json_array(registers, stack_frame, cumulative_stack, spill_stores,
                                 spill_loads, lmem, smem)
               FROM record r
               WHERE (r.symbol_id, r.arch_id, r.source_id) IS (t.symbol_id, t.arch_id, t.source_id)
                 AND r.kind < 2 AND r.id <= s.last_record_id
               ORDER BY r.id DESC LIMIT 1), '[]')
FROM triage_of_format_1 t
JOIN build b ON b.id = t.build_id
JOIN record_set s ON s.id = b.set_id;

INSERT INTO triage_entry (triage_id, time, accepted, note)
SELECT id, time, 1, note FROM triage_of_format_1 ORDER BY id;

DROP TABLE triage_of_format_1;
