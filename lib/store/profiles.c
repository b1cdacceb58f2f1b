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

void store_add_timed_change(struct session *session, int64_t build_id, const char *shard,
                            uint64_t fingerprint)
{
    sql_run(session, "INSERT OR IGNORE INTO timed_change VALUES (?, ?, ?)", "iti", build_id, shard,
            (int64_t)fingerprint);
}

bool store_has_timed_changes(struct session *session)
{
    return sql_run(session, "SELECT EXISTS (SELECT 1 FROM timed_change)", "");
}

GArray *store_profiles_timing(struct session *session, const struct build *build,
                              uint64_t fingerprint)
{
    return sql_ints(
        session,
        "SELECT profile.rowid FROM timed_change CROSS JOIN profile USING (build_id, shard)"
        " CROSS JOIN build ON build.id = build_id"
        " WHERE fingerprint = ? AND project_id = ? AND variant = ?"
        " ORDER BY build_id DESC, shard LIMIT 16",
        "iit", (int64_t)fingerprint, build->project_id, build->variant);
}

char *store_load_profile_row(struct session *session, int64_t row)
{
    g_auto(query_t) query =
        sql_query(session, "SELECT text FROM profile WHERE rowid = ?", "i", row);
    return sql_next(&query) ? g_strdup(sql_text(&query, 0)) : NULL;
}

GArray *store_builds_stored_after(struct session *session, const struct build *build, int limit)
{
    return sql_ints(session,
                    "SELECT id FROM build WHERE project_id = ? AND variant = ? AND id > ?"
                    " ORDER BY id LIMIT ?",
                    "itii", build->project_id, build->variant, build->id, (int64_t)limit);
}
