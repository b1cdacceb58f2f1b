#include "lib/store/tokens.h"

#include "lib/store/sql.h"

bool tokens_add(struct session *session, const char *name, const char *digest, const char *access,
                const char *project)
{
    return sql_run(session,
                   "INSERT INTO token (name, hash, access, project, created) "
                   "VALUES (?, ?, ?, ?, strftime('%s')) ON CONFLICT (name) DO NOTHING RETURNING id",
                   "tttt", name, digest, access, project) != 0;
}

bool tokens_remove(struct session *session, const char *name)
{
    return sql_run(session, "DELETE FROM token WHERE name = ? RETURNING id", "t", name) != 0;
}

void tokens_remove_of_project(struct session *session, const char *project)
{
    sql_run(session, "DELETE FROM token WHERE project = ?", "t", project);
}

json_t *tokens_list(struct session *session, const char *digest_or_null)
{
    json_t *tokens = json_array();
    g_auto(query_t) query = sql_query(
        session,
        "SELECT name, access, project, strftime('%Y-%m-%dT%H:%M:%SZ', created, 'unixepoch') "
        "FROM token WHERE ?1 IS NULL OR hash = ?1 ORDER BY name",
        "t", digest_or_null);
    while (sql_next(&query)) {
        json_t *token = json_object();
        json_put_text(token, "name", sql_text(&query, 0));
        json_put_text(token, "access", sql_text(&query, 1));
        json_put_text(token, "project", sql_text(&query, 2));
        json_put_text(token, "created", sql_text(&query, 3));
        json_array_append_new(tokens, token);
    }
    return tokens;
}
