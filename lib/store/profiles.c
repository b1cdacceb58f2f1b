#include "lib/store/profiles.h"

#include "lib/store/sql.h"

bool store_put_profile(struct session *session, int64_t build_id, const char *shard,
                       const char *text, int64_t now)
{
    return sql_run(session,
                   "INSERT INTO profile (build_id, shard, received, text) VALUES (?, ?, ?, ?) "
                   "ON CONFLICT (build_id, shard) DO UPDATE "
                   "SET received = excluded.received, text = excluded.text "
                   "WHERE text != excluded.text RETURNING 1",
                   "itit", build_id, shard ? shard : "", now, text);
}

GPtrArray *store_load_profiles(struct session *session, int64_t build_id, int64_t *received)
{
    *received =
        sql_run(session, "SELECT max(received) FROM profile WHERE build_id = ?", "i", build_id);
    return sql_texts(session, "SELECT text FROM profile WHERE build_id = ? ORDER BY shard", "i",
                     build_id);
}

bool store_has_profile(struct session *session, int64_t build_id)
{
    return sql_run(session, "SELECT EXISTS (SELECT 1 FROM profile WHERE build_id = ?)", "i",
                   build_id);
}

bool store_variant_has_profile(struct session *session, int64_t project_id, const char *variant)
{
    return sql_run(session,
                   "SELECT EXISTS (SELECT 1 FROM profile CROSS JOIN build ON build.id = build_id "
                   "WHERE project_id = ? AND variant = ?)",
                   "it", project_id, variant);
}

GArray *store_builds_since_profile(struct session *session, int64_t build_id, int64_t stop_id)
{
    /* No chain is longer than the highest id, unless a damaged one runs in a circle. */
    return sql_ints(session,
                    "WITH RECURSIVE chain (id, distance) AS ("
                    "  SELECT ?1, 0"
                    "  UNION ALL"
                    "  SELECT previous_id, distance + 1 FROM chain JOIN build USING (id)"
                    "  WHERE previous_id IS NOT NULL AND id != ?2"
                    "    AND distance < (SELECT max(id) FROM build)"
                    "    AND NOT EXISTS (SELECT 1 FROM profile WHERE build_id = chain.id)"
                    ") SELECT id FROM chain ORDER BY distance DESC",
                    "ii", build_id, stop_id);
}
