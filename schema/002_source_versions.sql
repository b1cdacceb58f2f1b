-- What each .cu file held at a build's commit. It shows whether a carried record is out of date.

CREATE TABLE path_list (
    id         INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    paths      TEXT NOT NULL, -- a line each
    UNIQUE (project_id, paths)
) STRICT;

CREATE TABLE build_versions (
    build_id INTEGER PRIMARY KEY REFERENCES build ON DELETE CASCADE,
    list_id  INTEGER NOT NULL REFERENCES path_list DEFERRABLE INITIALLY DEFERRED,
    versions TEXT NOT NULL -- 8 characters for each path
) STRICT;

-- The files whose records a partial build carries from before they changed.
CREATE TABLE outdated_source (
    build_id INTEGER NOT NULL REFERENCES build ON DELETE CASCADE,
    source   TEXT NOT NULL,
    PRIMARY KEY (build_id, source)
) STRICT, WITHOUT ROWID;
