#include "lib/store/projects.h"

#include "lib/base/hash.h"
#include "lib/base/system.h"
#include "lib/store/sql.h"

int64_t store_find_project(struct session *session, const char *name)
{
    return sql_run(session, "SELECT id FROM project WHERE name = ?", "t", name);
}

int64_t store_add_project(struct session *session, const char *name)
{
    return sql_run(session, "INSERT INTO project (name) VALUES (?) RETURNING id", "t", name);
}

GPtrArray *store_list_projects(struct session *session)
{
    return sql_texts(session, "SELECT name FROM project ORDER BY name", "");
}

void store_delete_project(struct session *session, int64_t project_id)
{
    sql_run(session,
            "DELETE FROM record WHERE id IN (SELECT r.id FROM record_set s JOIN record r"
            " ON r.id BETWEEN s.first_record_id AND s.last_record_id WHERE s.project_id = ?)",
            "i", project_id);
    sql_run(session, "DELETE FROM build WHERE project_id = ?", "i", project_id);
    sql_run(session, "DELETE FROM project WHERE id = ?", "i", project_id);
}

static char *only_text(GPtrArray *texts, const char *fallback)
{
    char *text = g_strdup(texts->len && texts->pdata[0] ? texts->pdata[0] : fallback);
    g_ptr_array_unref(texts);
    return text;
}

char *store_default_branch(struct session *session, int64_t project_id)
{
    return only_text(
        sql_texts(session,
                  "SELECT coalesce(default_branch,"
                  " (SELECT branch FROM build_branch WHERE project_id = ?1 AND branch = 'main'),"
                  " (SELECT branch FROM build_branch WHERE project_id = ?1 AND branch = 'master'),"
                  " (SELECT branch FROM build WHERE project_id = ?1 AND branch NOT GLOB 'pull/*'"
                  "  AND branch <> 'uncommitted' ORDER BY time, id))"
                  " FROM project WHERE id = ?1",
                  "i", project_id),
        "main");
}

void store_declare_default_branch(struct session *session, int64_t project_id, const char *branch)
{
    sql_run(session, "UPDATE project SET default_branch = ? WHERE id = ?", "ti", branch,
            project_id);
}

void store_guess_default_branch(struct session *session, int64_t project_id, const char *branch)
{
    if (!store_branch_has_builds(session, project_id, "main") &&
        !store_branch_has_builds(session, project_id, "master"))
        sql_run(session,
                "UPDATE project SET default_branch = ? WHERE id = ? AND default_branch IS NULL",
                "ti", branch, project_id);
}

bool store_branch_has_builds(struct session *session, int64_t project_id, const char *branch)
{
    return sql_run(session,
                   "SELECT 1 FROM build_branch WHERE project_id = ? AND branch = ? LIMIT 1", "it",
                   project_id, branch);
}

char *store_default_variant(struct session *session, int64_t project_id, const char *branch)
{
    return only_text(
        sql_texts(
            session,
            "SELECT coalesce((SELECT variant FROM build_branch"
            "  WHERE project_id = ?1 AND branch = ?2 AND variant = ?3),"
            " (SELECT min(variant) FROM build WHERE commit_id = (SELECT commit_id FROM build"
            "  WHERE id = (SELECT build_id FROM build_branch WHERE project_id = ?1 AND branch = ?2"
            "  ORDER BY time DESC, build_id DESC))"
            "  AND EXISTS (SELECT 1 FROM build_branch WHERE build_id = id AND branch = ?2)))",
            "itt", project_id, branch, DEFAULT_VARIANT),
        DEFAULT_VARIANT);
}

GPtrArray *store_list_branches(struct session *session, int64_t project_id)
{
    return sql_texts(session,
                     "SELECT branch FROM build_branch WHERE project_id = ? GROUP BY branch"
                     " ORDER BY max(time) DESC, max(build_id) DESC",
                     "i", project_id);
}

GPtrArray *store_list_variants(struct session *session, int64_t project_id)
{
    return sql_texts(session,
                     "SELECT DISTINCT variant FROM build WHERE project_id = ? ORDER BY variant",
                     "i", project_id);
}

GPtrArray *store_list_branch_variants(struct session *session, int64_t project_id,
                                      const char *branch)
{
    return sql_texts(session,
                     "SELECT DISTINCT variant FROM build_branch WHERE project_id = ? AND branch = ?"
                     " ORDER BY variant",
                     "it", project_id, branch);
}

int64_t store_intern_policy(struct session *session, int64_t project_id, const char *text)
{
    if (!text)
        return 0;
    int64_t digest = (int64_t)digest_text(text, 0);
    int64_t id =
        sql_run(session, "SELECT id FROM policy WHERE project_id = ? AND digest = ? AND text = ?",
                "iit", project_id, digest, text);
    return id ? id
              : sql_run(
                    session,
                    "INSERT INTO policy (project_id, digest, text) VALUES (?, ?, ?) RETURNING id",
                    "iit", project_id, digest, text);
}

char *store_policy_text(struct session *session, int64_t policy_id)
{
    return only_text(sql_texts(session, "SELECT text FROM policy WHERE id = ?", "i", policy_id),
                     NULL);
}

void store_queue_webhook(struct session *session, const char *payload)
{
    sql_run(session, "INSERT INTO webhook_event (payload, created) VALUES (?, ?)", "ti", payload,
            time_now());
}
