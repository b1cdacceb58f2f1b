-- Profiles: how a build's kernels ran on a GPU.

-- A build's profile is the sum of its rows here. Names are as the profiler gave them, and are tied
-- to kernels when they are read.
CREATE TABLE profile (
    build_id INTEGER NOT NULL REFERENCES build ON DELETE CASCADE,
    shard    TEXT NOT NULL, -- '' unless it came with a shard
    received INTEGER NOT NULL,
    text     TEXT NOT NULL, -- as in a file from `ptxtrack profile`
    PRIMARY KEY (build_id, shard)
) STRICT;
