-- Format 2: the regression index. It is a cache: emptying derived_index loses nothing.

DROP TABLE derived_regression;
DROP TABLE derived_step;
DROP TABLE derived_ledger;

CREATE TABLE derived_index (
    id                INTEGER PRIMARY KEY,
    project_id        INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    branch            TEXT NOT NULL,
    variant           TEXT NOT NULL,
    is_recent         INTEGER NOT NULL, -- of the last builds only, while the whole one is derived
    is_default_branch INTEGER NOT NULL,
    cache_key         TEXT NOT NULL, -- names all else that it depends on, besides the builds
    UNIQUE (project_id, branch, variant, is_recent)
) STRICT;

-- The branch's complete builds in order.
CREATE TABLE derived_step (
    index_id INTEGER NOT NULL REFERENCES derived_index ON DELETE CASCADE,
    position INTEGER NOT NULL,
    build_id INTEGER NOT NULL,
    totals   TEXT NOT NULL, -- a JSON object from architecture to an array of sums
    PRIMARY KEY (index_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX derived_step_by_build ON derived_step (build_id);

CREATE TABLE derived_regression (
    id                INTEGER PRIMARY KEY,
    index_id          INTEGER NOT NULL REFERENCES derived_index ON DELETE CASCADE,
    introduced        INTEGER NOT NULL, -- a position
    failing           INTEGER NOT NULL,
    rule              TEXT NOT NULL,
    message           TEXT NOT NULL,
    before_record_id  INTEGER,
    after_record_id   INTEGER NOT NULL,
    triage_id         INTEGER,
    accepted          INTEGER NOT NULL DEFAULT 0, -- as the last entry of that trail says
    -- The rest changes as the index grows.
    state             INTEGER NOT NULL, -- 0 lasting, 1 unseen, 2 removed, 3 fixed
    since             INTEGER NOT NULL, -- the position at which these last changed
    tracked_record_id INTEGER NOT NULL, -- a record of the kernel under its latest name
    symbol_id         INTEGER NOT NULL  -- of that record
) STRICT;
CREATE INDEX derived_regression_by_age ON derived_regression (index_id, introduced, after_record_id);
CREATE INDEX derived_regression_by_triage
    ON derived_regression (triage_id) WHERE triage_id IS NOT NULL;
CREATE INDEX derived_regression_unfixed
    ON derived_regression (index_id, symbol_id, state, failing, accepted) WHERE state < 3;

-- What a regression was before it changed at position `until`, so that the index can be rewound.
CREATE TABLE derived_regression_past (
    index_id          INTEGER NOT NULL REFERENCES derived_index ON DELETE CASCADE,
    until             INTEGER NOT NULL,
    regression_id     INTEGER NOT NULL,
    state             INTEGER NOT NULL,
    since             INTEGER NOT NULL,
    tracked_record_id INTEGER NOT NULL,
    symbol_id         INTEGER NOT NULL,
    PRIMARY KEY (index_id, until, regression_id)
) STRICT, WITHOUT ROWID;
