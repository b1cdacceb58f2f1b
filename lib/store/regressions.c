#include "lib/store/regressions.h"

#include "lib/base/json.h"
#include "lib/store/ids.h"
#include "lib/store/sql.h"

#define COLUMNS                                                                                    \
    "g.id, introduced, failing, rule, message, before_record_id, after_record_id, triage_id,"      \
    " state, since, tracked_record_id, accepted"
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
                                        .since = sql_int(query, 9),
                                        .tracked_record_id = sql_int(query, 10),
                                        .accepted = sql_int(query, 11)};
        g_array_append_val(regressions, regression);
    }
    return regressions;
}

bool regression_is_of_time(const struct regression *regression)
{
    return g_str_equal(regression->rule, "time");
}

int64_t store_add_regression(struct session *session, int64_t index_id,
                             const struct regression *regression)
{
    return sql_run(session,
                   "INSERT INTO derived_regression (index_id, introduced, failing, rule, message,"
                   " before_record_id, after_record_id, state, since, tracked_record_id, symbol_id)"
                   " SELECT ?1, ?2, ?3, ?4, ?5, ?6, id, 0, ?2, id, ifnull(symbol_id, 0)"
                   " FROM record WHERE id = ?7 RETURNING id",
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
        " WHERE r.id = ? AND ((tracked.arch_id, tracked.source_id) IS (r.arch_id, r.source_id)"
        " OR tracked.kind = 3 AND r.kind <> 3 AND ifnull(tracked.arch_id = r.arch_id, 1)"
        " AND ifnull(tracked.source_id = r.source_id, 1))",
        "ii", index_id, record_id);
    return read_regressions(&query);
}

GArray *store_regressions_from(struct session *session, int64_t index_id, int64_t position,
                               int64_t record_id)
{
    g_auto(query_t) query = sql_query(session,
                                      "SELECT " COLUMNS " FROM derived_regression g"
                                      " WHERE (index_id, introduced, after_record_id) = (?, ?, ?)",
                                      "iii", index_id, position, record_id);
    return read_regressions(&query);
}

GArray *store_time_regressions(struct session *session, int64_t index_id, int64_t record_id)
{
    g_auto(query_t) query = sql_query(
        session,
        "SELECT " COLUMNS " FROM derived_regression g INDEXED BY derived_regression_of_time"
        " WHERE index_id = ? AND after_record_id = ? AND rule = 'time'"
        " ORDER BY introduced DESC",
        "ii", index_id, record_id);
    return read_regressions(&query);
}

GArray *store_regressed_records(struct session *session, int64_t index_id)
{
    return sql_ints(
        session,
        "SELECT after_record_id FROM derived_regression WHERE index_id = ?1 UNION"
        " SELECT tracked_record_id FROM derived_regression WHERE index_id = ?1 ORDER BY 1",
        "i", index_id);
}

bool store_reload_triage(struct session *session, struct regression *regression)
{
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT triage_id, accepted FROM derived_regression"
                  " WHERE (id, introduced, after_record_id) = (?, ?, ?)",
                  "iii", regression->id, regression->introduced, regression->after_record_id);
    if (!sql_next(&query))
        return false;
    regression->triage_id = sql_int(&query, 0);
    regression->accepted = sql_int(&query, 1);
    return true;
}

GArray *store_unseen_regressions(struct session *session, int64_t index_id)
{
    g_auto(query_t) query = sql_query(
        session,
        "SELECT " COLUMNS " FROM derived_regression g INDEXED BY derived_regression_unfixed"
        " WHERE index_id = ? AND state < 3 AND state = 1",
        "i", index_id);
    return read_regressions(&query);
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

void store_add_time_ratio(struct session *session, int64_t index_id, int64_t regression_id,
                          int64_t position, int32_t ratio)
{
    sql_run(session, "INSERT OR IGNORE INTO derived_time VALUES (?, ?, ?, ?)", "iiin", index_id,
            regression_id, position, ratio);
}

GArray *store_time_ratios(struct session *session, int64_t regression_id)
{
    return sql_ints(session,
                    "SELECT ratio FROM derived_regression g CROSS JOIN derived_time t"
                    " ON (t.index_id, regression_id) = (g.index_id, g.id)"
                    " WHERE g.id = ? ORDER BY position",
                    "i", regression_id);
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
#define HAS_STATUS \
    "(?2 IS NULL OR ?2 = CASE WHEN state = 3 THEN 'fixed' WHEN state = 2 THEN 'removed'" \
    " WHEN accepted THEN 'accepted' ELSE 'open' END)"
#define FILTERED \
    " FROM derived_regression g INDEXED BY derived_regression_by_age" \
    " WHERE index_id = ?1 AND (failing OR ?4) AND introduced BETWEEN ?5 AND ?6" \
    " AND " HAS_ARCH("?3") \
    " AND (?7 OR (SELECT time FROM derived_step s JOIN build ON build.id = s.build_id" \
    "  WHERE s.index_id = ?1 AND position = introduced) BETWEEN ?8 AND ?9)" \
    " AND (?10 IS NULL OR +after_record_id IN (SELECT value FROM json_each(?10))" \
    "  OR tracked_record_id IN (SELECT value FROM json_each(?10)))"
#define FAMILY \
    "(SELECT family FROM record r JOIN symbol s ON s.id = r.symbol_id WHERE r.id = after_record_id)"
#define FILTER_TYPES "ittniiniit"
#define FILTER_VALUES(filter, id_list) \
    (filter)->index_id, (filter)->status, (filter)->arch, (int32_t)(filter)->warnings_too, \
    (filter)->first_position, (filter)->last_position, \
    (int32_t)((filter)->since == INT64_MIN && (filter)->until == INT64_MAX), (filter)->since, \
    (filter)->until, id_list
// clang-format on

/* The filter's records as a JSON array, or NULL. */
static char *list_record_ids(const struct regression_filter *filter)
{
    if (!filter->record_ids)
        return NULL;
    g_autoptr(json_t) ids = json_array();
    for (size_t i = 0; i < filter->record_ids->len; i++)
        json_array_append_new(ids, json_integer(ids_at(filter->record_ids, i)));
    return json_dumps(ids, JSON_COMPACT);
}

GArray *store_list_regressions(struct session *session, const struct regression_filter *filter,
                               int64_t limit, int64_t offset)
{
    static const char by_row[] = "SELECT " COLUMNS FILTERED " AND " HAS_STATUS
                                 " ORDER BY introduced DESC, g.id LIMIT ?11 OFFSET ?12";
    static const char by_family[] =
        "WITH led AS (SELECT *, min(id) OVER (PARTITION BY introduced, " FAMILY ") leader" FILTERED
        " AND " HAS_STATUS "),"
        " ranked AS (SELECT *, dense_rank() OVER (ORDER BY introduced DESC, leader) place FROM led)"
        " SELECT " COLUMNS " FROM ranked g WHERE place > ?12 AND (?11 < 0 OR place <= ?11 + ?12)"
        " ORDER BY place, id";
    g_autofree char *ids = list_record_ids(filter);
    g_auto(query_t) query = sql_query(session, filter->by_family ? by_family : by_row,
                                      FILTER_TYPES "ii", FILTER_VALUES(filter, ids), limit, offset);
    return read_regressions(&query);
}

struct regression_counts store_count_regressions(struct session *session,
                                                 const struct regression_filter *filter)
{
    g_autofree char *ids = list_record_ids(filter);
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT sum(" HAS_STATUS "), sum(state < 2 AND NOT accepted),"
                  " sum(state < 2 AND accepted), sum(state = 3), sum(state = 2)" FILTERED,
                  FILTER_TYPES, FILTER_VALUES(filter, ids));
    if (!sql_next(&query))
        return (struct regression_counts){0};
    return (struct regression_counts){sql_int(&query, 0), sql_int(&query, 1), sql_int(&query, 2),
                                      sql_int(&query, 3), sql_int(&query, 4)};
}

int64_t store_count_regression_groups(struct session *session,
                                      const struct regression_filter *filter)
{
    g_autofree char *ids = list_record_ids(filter);
    return sql_run(session,
                   "SELECT count(*) FROM (SELECT DISTINCT introduced, " FAMILY FILTERED
                   " AND " HAS_STATUS ")",
                   FILTER_TYPES, FILTER_VALUES(filter, ids));
}

GArray *store_regressions_open_at(struct session *session, int64_t index_id, int64_t position,
                                  const char *arch)
{
    g_auto(query_t) query = sql_query(
        session,
        "SELECT " COLUMNS " FROM derived_regression g INDEXED BY derived_regression_by_age"
        " WHERE index_id = ?1 AND introduced <= ?2 AND failing AND NOT accepted"
        " AND (state < 2 OR since > ?2) AND " HAS_ARCH("?3") " ORDER BY introduced DESC, g.id",
        "iit", index_id, position, arch);
    return read_regressions(&query);
}

static int64_t count_lasting(struct session *session, int64_t index_id, const char *arch,
                             bool accepted)
{
    return sql_run(session,
                   "SELECT count(*) FROM derived_regression INDEXED BY derived_regression_unfixed"
                   " WHERE index_id = ?1 AND state < 3 AND state < 2 AND failing AND accepted = ?3"
                   " AND " HAS_ARCH("?2"),
                   "itn", index_id, arch, (int32_t)accepted);
}

int64_t store_count_open_regressions(struct session *session, int64_t index_id, const char *arch)
{
    return count_lasting(session, index_id, arch, false);
}

int64_t store_count_accepted_regressions(struct session *session, int64_t index_id,
                                         const char *arch)
{
    return count_lasting(session, index_id, arch, true);
}
