#include "lib/store/index_steps.h"

#include "lib/store/ids.h"
#include "lib/store/sql.h"

int64_t store_find_ledger(struct session *session, int64_t project_id, const char *branch,
                          const char *variant, const char *opinion)
{
    return sql_run(session,
                   "SELECT id FROM derived_ledger"
                   " WHERE project_id = ? AND branch = ? AND variant = ? AND opinion = ?",
                   "ittt", project_id, branch, variant, opinion);
}

int64_t store_reset_ledger(struct session *session, int64_t project_id, const char *branch,
                           const char *variant, const char *opinion)
{
    sql_run(session,
            "DELETE FROM derived_ledger WHERE project_id = ? AND branch = ? AND variant = ?", "itt",
            project_id, branch, variant);
    return sql_run(session,
                   "INSERT INTO derived_ledger (project_id, branch, variant, opinion)"
                   " VALUES (?, ?, ?, ?) RETURNING id",
                   "ittt", project_id, branch, variant, opinion);
}

void store_rewind_ledger(struct session *session, int64_t ledger_id, int64_t position)
{
    if (!sql_run(session,
                 "DELETE FROM derived_step WHERE ledger_id = ? AND position >= ? RETURNING 1", "ii",
                 ledger_id, position))
        return;
    sql_run(session, "DELETE FROM derived_regression WHERE ledger_id = ? AND since >= ?", "ii",
            ledger_id, position);
    sql_run(session,
            "UPDATE derived_regression SET ended = NULL, moved = 0"
            " WHERE ledger_id = ? AND ended >= ?",
            "ii", ledger_id, position);
}

void store_rewind_ledgers(struct session *session, int64_t build_id)
{
    /* A ledger lacks the builds that are not complete, so look past those. */
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(int64_t[2]));
    g_auto(query_t) query =
        sql_query(session,
                  "WITH RECURSIVE later (id, goes_on) AS (SELECT ?, 1 UNION"
                  " SELECT b.id, b.status <> 'complete' FROM later"
                  " JOIN build b ON b.previous_id = later.id WHERE goes_on)"
                  " SELECT ledger_id, min(position) FROM later"
                  " CROSS JOIN derived_step ON build_id = later.id GROUP BY ledger_id",
                  "i", build_id);
    while (sql_next(&query))
        g_array_append_vals(steps, (int64_t[]){sql_int(&query, 0), sql_int(&query, 1)}, 1);
    for (size_t i = 0; i < steps->len; i++)
        store_rewind_ledger(session, ids_at(steps, 2 * i), ids_at(steps, 2 * i + 1));
}

void store_delete_empty_ledgers(struct session *session, int64_t project_id)
{
    sql_run(
        session,
        "DELETE FROM derived_ledger AS l WHERE project_id = ?1 AND NOT EXISTS (SELECT 1"
        " FROM build_branch WHERE project_id = ?1 AND branch = l.branch AND variant = l.variant)",
        "i", project_id);
}

void store_add_step(struct session *session, int64_t ledger_id, const struct step *step)
{
    sql_run(session, "INSERT INTO derived_step VALUES (?, ?, ?, ?, ?)", "iiint", ledger_id,
            step->position, step->build_id, step->verdict, step->totals);
}

int64_t store_step_position(struct session *session, int64_t ledger_id, int64_t build_id)
{
    return sql_run(session,
                   "SELECT position FROM derived_step INDEXED BY derived_step_by_build"
                   " WHERE ledger_id = ? AND build_id = ?",
                   "ii", ledger_id, build_id);
}

int64_t store_step_build(struct session *session, int64_t ledger_id, int64_t position)
{
    return sql_run(session,
                   "SELECT build_id FROM derived_step WHERE ledger_id = ? AND position = ?", "ii",
                   ledger_id, position);
}

static void clear_step(void *step)
{
    g_free(((struct step *)step)->totals);
}

GArray *store_last_steps(struct session *session, int64_t ledger_id, int64_t count)
{
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    g_array_set_clear_func(steps, clear_step);
    g_auto(query_t) query = sql_query(session,
                                      "SELECT position, build_id, verdict, totals FROM derived_step"
                                      " WHERE ledger_id = ? ORDER BY position DESC LIMIT ?",
                                      "ii", ledger_id, count);
    while (sql_next(&query)) {
        struct step step = {sql_int(&query, 0), sql_int(&query, 1), (int)sql_int(&query, 2),
                            g_strdup(sql_text(&query, 3))};
        g_array_append_val(steps, step);
    }
    return steps;
}
