#include "lib/store/regressions.h"

#include "lib/base/system.h"
#include "lib/store/ids.h"
#include "lib/store/sql.h"

#define COLUMNS                                                                                    \
    "g.id, introduced, failing, rule, message, before_record_id, after_record_id, triage_id,"      \
    " state, since"
#define JOIN_TRACKED " CROSS JOIN record tracked ON tracked.id = tracked_record_id"

static void clear_regression(void *regression)
{
    g_free(((struct regression *)regression)->rule);
    g_free(((struct regression *)regression)->message);
}

static GArray *read_regressions(struct query *query)
{
    GArray *regressions = g_array_new(false, false, sizeof(struct regression));
    g_array_set_clear_func(regressions, clear_regression);
    while (sql_next(query)) {
        struct regression regression = {.id = sql_int(query, 0),
                                        .introduced = sql_int(query, 1),
                                        .failing = sql_int(query, 2),
                                        .rule = g_strdup(sql_text(query, 3)),
                                        .message = g_strdup(sql_text(query, 4)),
                                        .before_record_id = sql_int(query, 5),
                                        .after_record_id = sql_int(query, 6),
                                        .triage_id = sql_int(query, 7),
                                        .state = (enum regression_state)sql_int(query, 8),
                                        .since = sql_int(query, 9)};
        g_array_append_val(regressions, regression);
    }
    return regressions;
}

void store_add_regression(struct session *session, int64_t index_id,
                          const struct regression *regression)
{
    sql_run(session,
            "INSERT INTO derived_regression (index_id, introduced, failing, rule, message,"
            " before_record_id, after_record_id, state, since, tracked_record_id, symbol_id)"
            " SELECT ?1, ?2, ?3, ?4, ?5, ?6, id, 0, ?2, id, ifnull(symbol_id, 0)"
            " FROM record WHERE id = ?7",
            "iinttri", index_id, regression->introduced, (int32_t)regression->failing,
            regression->rule, regression->message, regression->before_record_id,
            regression->after_record_id);
}

GArray *store_regressions_of(struct session *session, int64_t index_id, int64_t record_id)
{
    g_auto(query_t) query = sql_query(
        session,
        "SELECT " COLUMNS " FROM record r CROSS JOIN derived_regression g"
        " INDEXED BY derived_regression_unfixed"
        " ON index_id = ? AND g.symbol_id = ifnull(r.symbol_id, 0) AND state < 3" JOIN_TRACKED
        " WHERE r.id = ? AND (tracked.arch_id, tracked.source_id) IS (r.arch_id, r.source_id)",
        "ii", index_id, record_id);
    return read_regressions(&query);
}

GArray *store_unseen_regressions(struct session *session, int64_t index_id)
{
    return sql_ints(session,
                    "SELECT id FROM derived_regression INDEXED BY derived_regression_unfixed"
                    " WHERE index_id = ? AND state < 3 AND state = 1",
                    "i", index_id);
}

void store_update_regression(struct session *session, int64_t id, int64_t position,
                             enum regression_state state, int64_t record_id)
{
    if (sql_run(
            session,
            "INSERT INTO derived_regression_past"
            " SELECT index_id, ?2, g.id, state, since, tracked_record_id, g.symbol_id"
            " FROM derived_regression g" JOIN_TRACKED
            " CROSS JOIN record r ON r.id = ifnull(?4, tracked_record_id)"
            " WHERE g.id = ?1 AND (?3, r.symbol_id, r.arch_id, r.source_id)"
            " IS NOT (state, tracked.symbol_id, tracked.arch_id, tracked.source_id) RETURNING 1",
            "iinr", id, position, (int32_t)state, record_id))
        sql_run(session,
                "UPDATE derived_regression SET since = ?2, state = ?3, (tracked_record_id,"
                " symbol_id) = (SELECT r.id, ifnull(r.symbol_id, 0) FROM record r"
                " WHERE r.id = ifnull(?4, tracked_record_id)) WHERE id = ?1",
                "iinr", id, position, (int32_t)state, record_id);
}

struct regression_filter regression_filter_for(int64_t index_id)
{
    return (struct regression_filter){
        .index_id = index_id, .last_position = INT64_MAX, .since = INT64_MIN, .until = INT64_MAX};
}

// clang-format off
#define HAS_ARCH(parameter) \
    "(" parameter " IS NULL OR " parameter " = (SELECT text FROM record r" \
    " JOIN label ON label.id = r.arch_id WHERE r.id = after_record_id))"
#define FILTERED \
    " FROM derived_regression g INDEXED BY derived_regression_by_age" \
    " WHERE index_id = ?1 AND (failing OR ?4) AND introduced BETWEEN ?5 AND ?6" \
    " AND (?2 IS NULL OR ?2 = CASE WHEN state >= 2 THEN 'fixed' WHEN triage_id THEN 'accepted'" \
    "  ELSE 'open' END)" \
    " AND " HAS_ARCH("?3") \
    " AND (?7 OR (SELECT time FROM derived_step s JOIN build ON build.id = s.build_id" \
    "  WHERE s.index_id = ?1 AND position = introduced) BETWEEN ?8 AND ?9)"
// clang-format on
#define FILTER_TYPES "ittniinii"
#define FILTER_VALUES(filter)                                                                      \
    (filter)->index_id, (filter)->status, (filter)->arch, (int32_t)(filter)->warnings_too,         \
        (filter)->first_position, (filter)->last_position,                                         \
        (int32_t)((filter)->since == INT64_MIN && (filter)->until == INT64_MAX), (filter)->since,  \
        (filter)->until

GArray *store_list_regressions(struct session *session, const struct regression_filter *filter,
                               int64_t limit, int64_t offset)
{
    g_auto(query_t) query = sql_query(
        session, "SELECT " COLUMNS FILTERED " ORDER BY introduced DESC, g.id LIMIT ?10 OFFSET ?11",
        FILTER_TYPES "ii", FILTER_VALUES(filter), limit, offset);
    return read_regressions(&query);
}

int64_t store_count_regressions(struct session *session, const struct regression_filter *filter)
{
    return sql_run(session, "SELECT count(*)" FILTERED, FILTER_TYPES, FILTER_VALUES(filter));
}

int64_t store_count_open_regressions(struct session *session, int64_t index_id, const char *arch)
{
    return sql_run(
        session,
        "SELECT count(*) FROM derived_regression INDEXED BY derived_regression_unfixed"
        " WHERE index_id = ?1 AND state < 3 AND state < 2 AND failing AND triage_id IS NULL"
        " AND " HAS_ARCH("?2"),
        "it", index_id, arch);
}

/* By build and kernel rather than by regression: a build that arrives late may move the regression
 * to an earlier commit, and the note must go with it. */
void store_apply_triage(struct session *session, int64_t index_id, int64_t build_id)
{
    g_autoptr(GArray) triages =
        sql_ints(session, "SELECT id FROM triage WHERE build_id = ? ORDER BY id", "i", build_id);
    for (size_t i = 0; i < triages->len; i++)
        sql_run(session,
                "WITH lasting AS (SELECT g.id, introduced FROM triage t CROSS JOIN"
                " derived_regression g ON g.symbol_id = t.symbol_id" JOIN_TRACKED
                " WHERE t.id = ?1 AND index_id = ?2 AND state < 3"
                " AND (tracked.arch_id, tracked.source_id) IS (t.arch_id, t.source_id))"
                " UPDATE derived_regression SET triage_id = ?1 WHERE id IN (SELECT id FROM lasting"
                " WHERE introduced = (SELECT max(introduced) FROM lasting))",
                "ii", ids_at(triages, i), index_id);
}

void store_add_triage(struct session *session, int64_t build_id, int64_t record_id,
                      const char *note)
{
    int64_t triage_id = sql_run(
        session,
        "INSERT INTO triage (build_id, symbol_id, arch_id, source_id, note, time) SELECT ?,"
        " ifnull(symbol_id, 0), arch_id, source_id, ?, ? FROM record WHERE id = ? RETURNING id",
        "itii", build_id, note, time_now(), record_id);
    sql_run(session,
            "UPDATE derived_regression SET triage_id = ?1 WHERE (index_id, introduced) IN"
            " (SELECT index_id, position FROM derived_step WHERE build_id = ?2) AND EXISTS"
            " (SELECT 1 FROM triage t, record r WHERE t.id = ?1 AND r.id = after_record_id AND"
            " (ifnull(r.symbol_id, 0), r.arch_id, r.source_id) IS (t.symbol_id, t.arch_id, "
            "t.source_id))",
            "ii", triage_id, build_id);
}

void store_delete_triage(struct session *session, int64_t triage_id)
{
    sql_run(session, "DELETE FROM triage WHERE id = ?", "i", triage_id);
    sql_run(session, "UPDATE derived_regression SET triage_id = NULL WHERE triage_id = ?", "i",
            triage_id);
}

char *store_triage_note(struct session *session, int64_t triage_id)
{
    g_auto(query_t) query =
        sql_query(session, "SELECT note FROM triage WHERE id = ?", "i", triage_id);
    return sql_next(&query) ? g_strdup(sql_text(&query, 0)) : NULL;
}
