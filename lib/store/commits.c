#include "lib/store/commits.h"

#include "lib/store/sql.h"

int64_t store_find_commit(struct session *session, int64_t project_id, const char *sha)
{
    return sql_run(session, "SELECT id FROM git_commit WHERE project_id = ? AND sha = ?", "it",
                   project_id, sha);
}

int64_t store_intern_commit(struct session *session, int64_t project_id, const char *sha)
{
    int64_t id = store_find_commit(session, project_id, sha);
    return id ? id
              : sql_run(session,
                        "INSERT INTO git_commit (project_id, sha) VALUES (?, ?) RETURNING id", "it",
                        project_id, sha);
}

GPtrArray *store_commit_parents(struct session *session, int64_t project_id, const char *sha)
{
    return sql_texts(session,
                     "SELECT parent.sha FROM git_commit child"
                     " JOIN commit_parent ON commit_id = child.id"
                     " JOIN git_commit parent ON parent.id = parent_id"
                     " WHERE child.project_id = ? AND child.sha = ? ORDER BY position",
                     "it", project_id, sha);
}

void store_set_commit_parents(struct session *session, int64_t project_id, const char *sha,
                              char *const *parents)
{
    int64_t id = store_intern_commit(session, project_id, sha);
    sql_run(session, "DELETE FROM commit_parent WHERE commit_id = ?", "i", id);
    for (int position = 0; parents[position]; position++)
        sql_run(session, "INSERT INTO commit_parent VALUES (?, ?, ?)", "ini", id, position,
                store_intern_commit(session, project_id, parents[position]));
}

bool store_commit_has_descendants(struct session *session, int64_t commit_id)
{
    return sql_run(session,
                   "SELECT 1 FROM commit_parent WHERE parent_id = ?1"
                   " UNION ALL SELECT 1 FROM build WHERE known_ancestor_id = ?1 LIMIT 1",
                   "i", commit_id);
}

char *store_merge_base(struct session *session, int64_t project_id, const char *sha,
                       const char *branch)
{
    g_auto(query_t) query = sql_query(session,
                                      "SELECT sha FROM merge_base JOIN git_commit ON id = base_id"
                                      " WHERE commit_id = ? AND branch = ?",
                                      "it", store_find_commit(session, project_id, sha), branch);
    return sql_next(&query) ? g_strdup(sql_text(&query, 0)) : NULL;
}

void store_set_merge_base(struct session *session, int64_t project_id, const char *sha,
                          const char *branch, const char *base)
{
    int64_t commit_id = store_intern_commit(session, project_id, sha);
    int64_t base_id = store_intern_commit(session, project_id, base);
    sql_run(session, "REPLACE INTO merge_base VALUES (?, ?, ?)", "iti", commit_id, branch, base_id);
}
