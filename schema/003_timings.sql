-- Format 3: which changes of code a stored measurement timed, so that it counts wherever that change
-- is judged, as after a merge.
CREATE TABLE timed_change (
    build_id    INTEGER NOT NULL,
    shard       TEXT NOT NULL,
    fingerprint INTEGER NOT NULL, -- of the later code
    PRIMARY KEY (build_id, shard, fingerprint),
    FOREIGN KEY (build_id, shard) REFERENCES profile ON DELETE CASCADE
) STRICT;
CREATE INDEX timed_change_by_fingerprint ON timed_change (fingerprint);
