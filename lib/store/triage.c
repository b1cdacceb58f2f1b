#include "lib/store/triage.h"

#include "lib/base/json.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/sql.h"

/* These are on a triage t, a regression g, its record r, its index x and its build b. */
// clang-format off
#define SAME_SUBJECT "ifnull(t.diagnostic = ifnull(json_extract(r.detail, '$.message'), ''), 1)"
#define MAY_INHERIT \
    " x.project_id = t.project_id AND x.variant = t.variant AND t.build_time <= b.time" \
    " AND (x.branch = t.target_branch OR t.target_branch IS NULL AND x.is_default_branch)" \
    " AND r.arch_id IS t.arch_id AND ifnull(r.source_id = t.source_id, 1) AND " SAME_SUBJECT \
    " AND NOT EXISTS (SELECT 1 FROM build_branch WHERE build_id = t.build_id AND branch = x.branch)" \
    " AND NOT EXISTS (SELECT 1 FROM derived_step INDEXED BY derived_step_by_build" \
    "  WHERE index_id = x.id AND build_id = t.build_id)"
#define JOIN_CONTEXT \
    " CROSS JOIN record r ON r.id = g.after_record_id" \
    " CROSS JOIN derived_step step ON (step.index_id, step.position) = (g.index_id, g.introduced)" \
    " CROSS JOIN build b ON b.id = step.build_id"
// clang-format on

static void clear_entry(void *entry)
{
    g_free(((struct triage_entry *)entry)->note);
    g_free(((struct triage_entry *)entry)->author);
}

GArray *store_triage_trail(struct session *session, int64_t triage_id)
{
    GArray *trail = g_array_new(false, false, sizeof(struct triage_entry));
    g_array_set_clear_func(trail, clear_entry);
    g_auto(query_t) query = sql_query(
        session,
        "SELECT time, accepted, note, author FROM triage_entry WHERE triage_id = ? ORDER BY id",
        "i", triage_id);
    while (sql_next(&query)) {
        struct triage_entry entry = {sql_int(&query, 0), sql_int(&query, 1),
                                     g_strdup(sql_text(&query, 2)), g_strdup(sql_text(&query, 3))};
        g_array_append_val(trail, entry);
    }
    return trail;
}

int64_t store_begin_triage(struct session *session, int64_t build_id, const struct record *record)
{
    g_autoptr(json_t) numbers = json_array();
    for (enum metric metric = 0; metric < METRIC_STORED_COUNT; metric++)
        json_array_append_new(numbers, record->metrics[metric] == UNKNOWN
                                           ? json_null()
                                           : json_integer(record->metrics[metric]));
    g_autofree char *figures = json_dumps(numbers, JSON_COMPACT);
    int64_t triage_id =
        sql_run(session,
                "INSERT INTO triage SELECT NULL, project_id, variant, b.id, time, target_branch,"
                " ifnull(symbol_id, 0), arch_id, source_id,"
                " ifnull(json_extract(detail, '$.message'), ''), ?"
                " FROM build b, record r WHERE b.id = ? AND r.id = ? RETURNING id",
                "tii", figures, build_id, record->id);
    /* Configurations of one name share a regression's id, and so its trail. */
    sql_run(session,
            "UPDATE derived_regression SET triage_id = ?1 WHERE id IN (SELECT g.id FROM triage t"
            " CROSS JOIN derived_step step ON step.build_id = t.build_id"
            " CROSS JOIN record r ON r.symbol_id IS nullif(t.symbol_id, 0)"
            " CROSS JOIN derived_regression g"
            " ON (g.index_id, introduced, after_record_id) = (step.index_id, step.position, r.id)"
            " WHERE t.id = ?1 AND (r.arch_id, r.source_id) IS (t.arch_id, t.source_id)"
            " AND " SAME_SUBJECT ")",
            "i", triage_id);
    return triage_id;
}

void store_add_triage_entry(struct session *session, int64_t triage_id,
                            const struct triage_entry *entry)
{
    sql_run(session, "INSERT INTO triage_entry VALUES (NULL, ?, ?, ?, ?, ?)", "iintt", triage_id,
            entry->time, (int32_t)entry->accepted, entry->note, entry->author);
    sql_run(session, "UPDATE derived_regression SET accepted = ? WHERE triage_id = ?", "ni",
            (int32_t)entry->accepted, triage_id);
}

void store_offer_triage(struct session *session, int64_t triage_id)
{
    g_auto(query_t) query = sql_query(
        session,
        "SELECT x.id, min(introduced) FROM triage t CROSS JOIN symbol own ON own.id = t.symbol_id"
        " CROSS JOIN symbol same ON (same.project_id, same.key) = (own.project_id, own.key)"
        " CROSS JOIN derived_index x ON x.project_id = t.project_id"
        " CROSS JOIN derived_regression g INDEXED BY derived_regression_unfixed"
        " ON g.index_id = x.id AND g.symbol_id = same.id AND state < 3" JOIN_CONTEXT
        " WHERE t.id = ? AND g.triage_id IS NULL AND" MAY_INHERIT " GROUP BY x.id",
        "i", triage_id);
    g_autoptr(GArray) places = ids_new();
    while (sql_next(&query))
        g_array_append_vals(places, (int64_t[]){sql_int(&query, 0), sql_int(&query, 1)}, 2);
    for (size_t i = 0; i < places->len; i += 2)
        store_rewind_index(session, ids_at(places, i), ids_at(places, i + 1));
}

/* By build and kernel rather than by regression: a build that arrives late may move the regression
 * to an earlier commit, and the trail must go with it. */
void store_apply_triage(struct session *session, int64_t index_id, int64_t build_id)
{
    g_autoptr(GArray) triages =
        sql_ints(session, "SELECT id FROM triage WHERE build_id = ? ORDER BY id", "i", build_id);
    for (size_t i = 0; i < triages->len; i++) {
        g_autoptr(GArray) regressions = sql_ints(
            session,
            "WITH lasting AS (SELECT g.id, introduced FROM triage t"
            " CROSS JOIN derived_regression g ON g.symbol_id = t.symbol_id"
            " CROSS JOIN record tracked ON tracked.id = tracked_record_id"
            " CROSS JOIN record r ON r.id = after_record_id"
            " WHERE t.id = ? AND index_id = ? AND state < 3 AND " SAME_SUBJECT
            " AND (tracked.arch_id, tracked.source_id) IS (t.arch_id, t.source_id))"
            " SELECT id FROM lasting WHERE introduced = (SELECT max(introduced) FROM lasting)",
            "ii", ids_at(triages, i), index_id);
        for (size_t k = 0; k < regressions->len; k++)
            store_attach_triage(session, ids_at(regressions, k), ids_at(triages, i));
    }
}

GArray *store_inheritable_triages(struct session *session, int64_t regression_id,
                                  const struct record *record)
{
    GArray *triages = g_array_new(false, false, sizeof(struct inheritable_triage));
    g_auto(query_t) query = sql_query(
        session,
        "SELECT t.id, figures FROM derived_regression g"
        " CROSS JOIN symbol own ON own.id = g.symbol_id"
        " CROSS JOIN symbol same ON (same.project_id, same.key) = (own.project_id, own.key)"
        " CROSS JOIN triage t ON t.symbol_id = same.id"
        " CROSS JOIN derived_index x ON x.id = g.index_id" JOIN_CONTEXT
        " WHERE g.id = ? AND" MAY_INHERIT
        " AND NOT EXISTS (SELECT 1 FROM derived_regression INDEXED BY derived_regression_by_triage"
        "  WHERE triage_id = t.id AND index_id = x.id AND introduced < g.introduced)"
        " ORDER BY t.id DESC",
        "i", regression_id);
    while (sql_next(&query)) {
        struct inheritable_triage triage = {sql_int(&query, 0), *record};
        g_autoptr(json_t) figures = json_loads(sql_text(&query, 1), 0, NULL);
        for (size_t i = 0; i < MIN(json_array_size(figures), METRIC_STORED_COUNT); i++) {
            const json_t *figure = json_array_get(figures, i);
            triage.record.metrics[i] =
                json_is_integer(figure) ? (int32_t)json_integer_value(figure) : UNKNOWN;
        }
        g_array_append_val(triages, triage);
    }
    return triages;
}

void store_attach_triage(struct session *session, int64_t regression_id, int64_t triage_id)
{
    sql_run(session,
            "UPDATE derived_regression SET triage_id = ?2, accepted = ifnull((SELECT accepted"
            " FROM triage_entry WHERE triage_id = ?2 ORDER BY id DESC LIMIT 1), 0) WHERE id = ?1",
            "ii", regression_id, triage_id);
}
