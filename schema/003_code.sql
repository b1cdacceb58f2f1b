-- Format 3: machine code, and what a build's input held that was not judged.

ALTER TABLE record ADD COLUMN code BLOB; -- as lib/kernel/packed_code.h describes it
ALTER TABLE build ADD COLUMN code_count INTEGER NOT NULL DEFAULT 0; -- kernels with a fingerprint
ALTER TABLE upload ADD COLUMN gaps TEXT NOT NULL DEFAULT '[]'; -- a JSON array of objects

DROP VIEW kernel_usage;
CREATE VIEW kernel_usage AS
SELECT p.name AS project, c.sha AS commit_sha, b.branch, b.variant,
       strftime('%Y-%m-%dT%H:%M:%SZ', b.time, 'unixepoch') AS time, b.status, b.toolkit,
       s.short_name AS name, s.key, s.symbol, arch.text AS arch, source.text AS source,
       r.registers, r.stack_frame, r.cumulative_stack, r.spill_stores, r.spill_loads, r.lmem,
       r.smem, r.barriers, r.max_threads, r.code_size,
       json_patch(json_patch('{}', json_object('0', r.cmem0)), ifnull(r.cmem_other, '{}')) AS cmem,
       CASE (r.flags >> 2) & 3 WHEN 0 THEN 'ptxas' WHEN 1 THEN 'linker' WHEN 2 THEN 'cuobjdump'
            ELSE 'binary' END AS tool,
       r.flags & 1 AS ambiguous, (r.flags >> 1) & 1 AS carried,
       r.required_threads, r.dynamic_smem,
       json_extract(r.detail, '$.configuration') AS configuration,
       json_extract(r.detail, '$.assembled_from') AS assembled_from,
       nullif(lower(hex(substr(r.code, 1, 8))), '') AS fingerprint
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
LEFT JOIN symbol s ON s.id = r.symbol_id
LEFT JOIN label arch ON arch.id = r.arch_id
LEFT JOIN label source ON source.id = r.source_id
WHERE r.kind = 0;
