-- Format 3: machine code, and what a build's input held that was not judged.

ALTER TABLE build ADD COLUMN code_count INTEGER NOT NULL DEFAULT 0; -- kernels with a fingerprint
ALTER TABLE upload ADD COLUMN gaps TEXT NOT NULL DEFAULT '[]'; -- a JSON array of objects

DROP VIEW kernel_usage;

-- What seldom changes with a kernel's code. A row has the id of the record that first had it, and
-- the records that replace that one share it. Their sets are based on its set, so it outlives them.
CREATE TABLE figures (
    id               INTEGER PRIMARY KEY,
    code             BLOB, -- that first record's, as lib/kernel/packed_code.h describes it
    shard_id         INTEGER,
    flags            INTEGER NOT NULL, -- 1 ambiguous, 2 carried, 4 x tool
    cmem0            INTEGER,
    cmem_other       TEXT, -- the other banks, as a JSON object
    detail           TEXT, -- a JSON object: a diagnostic, a module's gmem, old "a+b" parts
    stack_frame      INTEGER,
    cumulative_stack INTEGER,
    spill_stores     INTEGER,
    spill_loads      INTEGER,
    lmem             INTEGER,
    smem             INTEGER,
    barriers         INTEGER,
    max_threads      INTEGER,
    required_threads INTEGER,
    dynamic_smem     INTEGER
) STRICT;
INSERT INTO figures
SELECT id, NULL, shard_id, flags, cmem0, cmem_other, detail, stack_frame, cumulative_stack,
       spill_stores, spill_loads, lmem, smem, barriers, max_threads, required_threads, dynamic_smem
FROM record WHERE kind IS NOT NULL;

-- No foreign keys: each would need an index as large as the rest of a row.
CREATE TABLE narrow_record (
    id          INTEGER PRIMARY KEY,
    replaces_id INTEGER,
    digest      INTEGER, -- of the contents: an upload is diffed by these alone
    kind        INTEGER CHECK (kind BETWEEN 0 AND 3), -- NULL in a row that only removes
    symbol_id   INTEGER,
    arch_id     INTEGER,
    source_id   INTEGER,
    figures_id  INTEGER, -- NULL where the figures are its own
    code_patch  BLOB, -- how its code differs from that in the figures; NULL if it does not
    registers   INTEGER,
    code_size   INTEGER
) STRICT;
INSERT INTO narrow_record
SELECT id, replaces_id, fingerprint, kind, symbol_id, arch_id, source_id, NULL, NULL,
       registers, code_size
FROM record;
DROP TABLE record;
ALTER TABLE narrow_record RENAME TO record;
CREATE INDEX record_by_symbol ON record (symbol_id);
CREATE TRIGGER record_takes_its_figures AFTER DELETE ON record BEGIN
    DELETE FROM figures WHERE id = old.id;
END;

CREATE VIEW kernel_usage AS
SELECT p.name AS project, c.sha AS commit_sha, b.branch, b.variant,
       strftime('%Y-%m-%dT%H:%M:%SZ', b.time, 'unixepoch') AS time, b.status, b.toolkit,
       s.short_name AS name, s.key, s.symbol, arch.text AS arch, source.text AS source,
       r.registers, f.stack_frame, f.cumulative_stack, f.spill_stores, f.spill_loads, f.lmem,
       f.smem, f.barriers, f.max_threads, r.code_size,
       json_patch(json_patch('{}', json_object('0', f.cmem0)), ifnull(f.cmem_other, '{}')) AS cmem,
       CASE (f.flags >> 2) & 3 WHEN 0 THEN 'ptxas' WHEN 1 THEN 'linker' WHEN 2 THEN 'cuobjdump'
            ELSE 'binary' END AS tool,
       f.flags & 1 AS ambiguous, (f.flags >> 1) & 1 AS carried,
       f.required_threads, f.dynamic_smem,
       json_extract(f.detail, '$.configuration') AS configuration,
       json_extract(f.detail, '$.assembled_from') AS assembled_from,
       nullif(lower(hex(substr(ifnull(r.code_patch, f.code), 1, 8))), '') AS fingerprint
FROM project p
CROSS JOIN git_commit c ON c.project_id = p.id
CROSS JOIN build b ON b.commit_id = c.id
CROSS JOIN json_each((
    WITH RECURSIVE chain AS (
        SELECT * FROM record_set WHERE id = b.set_id
        UNION ALL
        SELECT base.* FROM chain JOIN record_set base ON base.id = chain.base_id
        WHERE chain.replay_cost > 0
    ), replayed AS (
        SELECT r.id, r.kind, r.replaces_id
        FROM chain JOIN record r ON r.id BETWEEN chain.first_record_id AND chain.last_record_id
        WHERE chain.replay_cost > 0
    )
    SELECT json_group_array(id) FROM (
        SELECT sum(member.value) OVER (ORDER BY member.key) AS id
        FROM chain JOIN checkpoint ON checkpoint.set_id = chain.id, json_each(members) member
        UNION SELECT id FROM replayed WHERE kind IS NOT NULL
        EXCEPT SELECT replaces_id FROM replayed
    )
)) member
CROSS JOIN record r ON r.id = member.value
CROSS JOIN figures f ON f.id = ifnull(r.figures_id, r.id)
LEFT JOIN symbol s ON s.id = r.symbol_id
LEFT JOIN label arch ON arch.id = r.arch_id
LEFT JOIN label source ON source.id = r.source_id
WHERE r.kind = 0;
