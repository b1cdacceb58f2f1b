-- Source lines, beside the records. An edit moves the lines of one file, so each file's are one
-- row that all builds share until it changes.

-- The paths that the build was read from, a line each, for the commands that a report offers.
ALTER TABLE build ADD COLUMN inputs TEXT;

CREATE TABLE line_group (
    id         INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    digest     INTEGER NOT NULL,
    -- A row of text for each place: 8 characters of digest for each record there, a blank, and
    -- the place as a facts file has it.
    text       TEXT NOT NULL
) STRICT;
CREATE INDEX line_group_by_digest ON line_group (project_id, digest);

CREATE TABLE build_lines (
    build_id  INTEGER PRIMARY KEY REFERENCES build ON DELETE CASCADE,
    group_ids TEXT NOT NULL -- a JSON array
) STRICT;
