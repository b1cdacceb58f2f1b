#include "lib/store/tags.h"

#include "lib/store/commits.h"
#include "lib/store/sql.h"

void store_set_tag(struct session *session, int64_t project_id, const char *name,
                   const char *commit, bool move)
{
    sql_run(session,
            "INSERT INTO tag VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET commit_id = ?3 WHERE ?4",
            "itin", project_id, name, store_intern_commit(session, project_id, commit),
            (int32_t)move);
}

bool store_delete_tag(struct session *session, int64_t project_id, const char *name)
{
    return sql_run(session, "DELETE FROM tag WHERE project_id = ? AND name = ? RETURNING 1", "it",
                   project_id, name);
}

char *store_find_tag(struct session *session, int64_t project_id, const char *name)
{
    g_auto(query_t) query = sql_query(session,
                                      "SELECT sha FROM tag JOIN git_commit ON id = commit_id"
                                      " WHERE tag.project_id = ? AND name = ?",
                                      "it", project_id, name);
    return sql_next(&query) ? g_strdup(sql_text(&query, 0)) : NULL;
}

GPtrArray *store_list_tags(struct session *session, int64_t project_id)
{
    return sql_texts(session,
                     "SELECT name FROM tag CROSS JOIN build USING (commit_id)"
                     " WHERE tag.project_id = ? GROUP BY name"
                     " ORDER BY max(time) DESC, max(id) DESC, name",
                     "i", project_id);
}

GArray *store_list_tagged_builds(struct session *session, int64_t project_id, const char *variant)
{
    return sql_ints(session,
                    "SELECT DISTINCT id FROM tag CROSS JOIN build USING (commit_id)"
                    " WHERE tag.project_id = ?1 AND (?2 IS NULL OR variant = ?2)"
                    " ORDER BY time DESC, id DESC",
                    "it", project_id, variant);
}
