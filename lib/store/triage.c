#include "lib/store/triage.h"

#include "lib/base/json.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/store/ids.h"
#include "lib/store/index_steps.h"
#include "lib/store/sql.h"

/* On a triage t and a regression's record r. */
#define MESSAGE                                                                                    \
    "ifnull((SELECT json_extract(detail, '$.message') FROM figures WHERE id = "                    \
    "ifnull(r.figures_id, r.id)), '')"
#define SAME_SUBJECT "ifnull(t.diagnostic = " MESSAGE ", 1)"
#define CODE_VALUES(code) (code) ? (code)->bytes : NULL, (code) ? (size_t)(code)->length : 0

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

static char *encode_figures(const struct record *record)
{
    if (!record)
        return NULL;
    g_autoptr(json_t) numbers = json_array();
    for (enum metric metric = 0; metric < METRIC_STORED_COUNT; metric++)
        json_array_append_new(numbers, record->metrics[metric] == UNKNOWN
                                           ? json_null()
                                           : json_integer(record->metrics[metric]));
    return json_dumps(numbers, JSON_COMPACT);
}

int64_t store_begin_triage(struct session *session, const struct triage *change)
{
    const struct record *before = change->before.record, *after = change->after.record;
    const struct packed_code *code_before = before ? before->code : NULL;
    g_autofree char *figures = encode_figures(after);
    g_autofree char *figures_before = encode_figures(before);
    int64_t triage_id = sql_run(
        session,
        "INSERT INTO triage (project_id, variant, build_id, build_time, target_branch, commit_sha,"
        " branch, subject, pull_request, symbol_id, arch_id, source_id, diagnostic, code,"
        " code_before, figures, figures_before, source_version, source_version_before, failing,"
        " time_ratio, line_sum, line_sum_before)"
        " SELECT b.project_id, variant, b.id, time, target_branch, sha, branch, subject,"
        " pull_request, ifnull(symbol_id, 0), arch_id, source_id,"
        " " MESSAGE ","
        " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
        " FROM build b JOIN git_commit c ON c.id = b.commit_id, record r"
        " WHERE b.id = ? AND r.id = ? RETURNING id",
        "bbttttnnttii", CODE_VALUES(after->code), CODE_VALUES(code_before), figures, figures_before,
        change->after.source_version, change->before.source_version, (int32_t)change->failing,
        change->time_ratio, change->after.line_sum, change->before.line_sum, change->build_id,
        after->id);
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
        " CROSS JOIN derived_index x ON (x.project_id, x.variant) = (t.project_id, t.variant)"
        " CROSS JOIN derived_regression g INDEXED BY derived_regression_unfixed"
        " ON g.index_id = x.id AND g.symbol_id = same.id AND state < 3"
        " CROSS JOIN record r ON r.id = g.after_record_id"
        " CROSS JOIN derived_step step ON (step.index_id, step.position) = (x.id, g.introduced)"
        " CROSS JOIN build b ON b.id = step.build_id"
        " WHERE t.id = ? AND g.triage_id IS NULL AND t.build_time <= b.time"
        " AND r.arch_id IS t.arch_id AND ifnull(r.source_id = t.source_id, 1) AND " SAME_SUBJECT
        " AND NOT EXISTS (SELECT 1 FROM derived_step INDEXED BY derived_step_by_build"
        "  WHERE index_id = x.id AND build_id = t.build_id) GROUP BY x.id",
        "i", triage_id);
    g_autoptr(GArray) places = ids_new();
    while (sql_next(&query))
        g_array_append_vals(places, (int64_t[]){sql_int(&query, 0), sql_int(&query, 1)}, 2);
    for (size_t i = 0; i < places->len; i += 2)
        store_rewind_index(session, ids_at(places, i), ids_at(places, i + 1));
}

static void attach_triage(struct session *session, int64_t regression_id, int64_t triage_id)
{
    sql_run(session,
            "UPDATE derived_regression SET triage_id = ?2, accepted = ifnull((SELECT accepted"
            " FROM triage_entry WHERE triage_id = ?2 ORDER BY id DESC LIMIT 1), 0) WHERE id = ?1",
            "ii", regression_id, triage_id);
}

/* By build and kernel rather than by regression: a build that arrives late may move the regression
 * to an earlier commit, and the trail must go with it. A trail that began here comes last, and so
 * prevails over one that landed. A slowdown that was measured again, as clearly more than was
 * triaged, is a new matter. */
void store_apply_triage(struct session *session, int64_t index_id, int64_t build_id)
{
    g_auto(query_t) places = sql_query(
        session,
        "SELECT triage_id, symbol_id, source_id, 0 FROM triage_landing WHERE build_id = ?1"
        " UNION ALL SELECT id, symbol_id, source_id, 1 FROM triage WHERE build_id = ?1"
        " ORDER BY 4, 1",
        "i", build_id);
    while (sql_next(&places)) {
        int64_t triage_id = sql_int(&places, 0);
        g_autoptr(GArray) regressions = sql_ints(
            session,
            "WITH lasting AS (SELECT g.id, introduced, rule = 'time' AND (SELECT ratio"
            "  FROM derived_time d WHERE (d.index_id, regression_id, position) ="
            "  (g.index_id, g.id, introduced)) > ifnull(time_ratio, 0) * " G_STRINGIFY(
                TIME_NOISE) "  AS has_grown FROM triage t"
                            " CROSS JOIN derived_regression g INDEXED BY derived_regression_unfixed"
                            " CROSS JOIN record tracked ON tracked.id = tracked_record_id"
                            " CROSS JOIN record r ON r.id = after_record_id"
                            " WHERE t.id = ? AND index_id = ? AND g.symbol_id = ? AND state < 3 "
                            "AND " SAME_SUBJECT
                            " AND (tracked.arch_id, tracked.source_id) IS (t.arch_id, ?))"
                            " SELECT id FROM lasting WHERE introduced = (SELECT max(introduced) "
                            "FROM lasting)"
                            " AND has_grown IS NOT true",
            "iiir", triage_id, index_id, sql_int(&places, 1), sql_int(&places, 2));
        for (size_t i = 0; i < regressions->len; i++)
            attach_triage(session, ids_at(regressions, i), triage_id);
    }
}

void store_land_triage(struct session *session, int64_t regression_id, int64_t triage_id)
{
    attach_triage(session, regression_id, triage_id);
    if (session->writes)
        sql_run(session,
                "INSERT OR IGNORE INTO triage_landing SELECT build_id, ?, g.symbol_id, source_id"
                " FROM derived_regression g CROSS JOIN record r ON r.id = after_record_id"
                " CROSS JOIN derived_step s ON (s.index_id, position) = (g.index_id, introduced)"
                " WHERE g.id = ?",
                "ii", triage_id, regression_id);
}

bool store_keep_format_2_triages(struct store *store, GError **error)
{
    g_autoptr(session_t) session = store_write(store);
    if (sql_run(session,
                "UPDATE triage SET last_build_of_format_2 = (SELECT max(id) FROM build)"
                " WHERE last_build_of_format_2 IS NOT (SELECT max(id) FROM build) RETURNING 1",
                ""))
        sql_run(session, "DELETE FROM derived_index", "");
    return session_commit(session, error);
}

bool store_has_triages(struct session *session, const struct build *build)
{
    return sql_run(session, "SELECT 1 FROM triage WHERE project_id = ? AND variant = ? LIMIT 1",
                   "it", build->project_id, build->variant);
}

static const char *keep_text(struct facts *memory, const struct query *row, int column)
{
    const char *text = sql_text(row, column);
    return text ? facts_text(memory, text, -1) : NULL;
}

/* From three columns: figures, code and source version. */
static struct kernel_state read_state(const struct query *row, int column,
                                      const struct record *pattern, struct facts *memory)
{
    struct kernel_state state = {.source_version = keep_text(memory, row, column + 2)};
    if (!sql_text(row, column))
        return state;
    struct record *record = g_memdup2(pattern, sizeof *pattern);
    facts_own(memory, record, g_free);
    g_autoptr(json_t) figures = json_loads(sql_text(row, column), 0, NULL);
    for (size_t i = 0; i < MIN(json_array_size(figures), METRIC_STORED_COUNT); i++) {
        const json_t *figure = json_array_get(figures, i);
        record->metrics[i] =
            json_is_integer(figure) ? (int32_t)json_integer_value(figure) : UNKNOWN;
    }
    size_t length;
    const void *code = sql_bytes(row, column + 1, &length);
    record->code = code_from_bytes(memory, code, length);
    state.record = record;
    return state;
}

GArray *store_triages_of(struct session *session, const struct build *build,
                         const struct record *record, const char *former_key, struct facts *memory)
{
    GArray *triages = g_array_new(false, false, sizeof(struct triage));
    g_auto(query_t) row = sql_query(
        session,
        "WITH named (id) AS (SELECT id FROM symbol WHERE project_id = ?1 AND key IN (?3, ?4)"
        "  UNION SELECT 0 WHERE ?3 IS NULL),"
        " found (id) AS (SELECT t.id FROM named CROSS JOIN triage t ON symbol_id = named.id"
        "  UNION SELECT triage_id FROM named CROSS JOIN derived_regression"
        "  INDEXED BY derived_regression_triaged ON symbol_id = named.id AND triage_id IS NOT NULL)"
        " SELECT t.id, build_id, build_time, commit_sha, branch, target_branch, subject,"
        " pull_request, figures_before, code_before, source_version_before, figures, code,"
        " source_version, time_ratio, failing, last_build_of_format_2, accepted, note,"
        " line_sum_before, line_sum"
        " FROM found CROSS JOIN triage t ON t.id = found.id CROSS JOIN triage_entry e"
        " ON e.id = (SELECT max(id) FROM triage_entry WHERE triage_id = t.id)"
        " WHERE project_id = ?1 AND variant = ?2 AND ifnull(diagnostic = ?7, 1)"
        " AND (SELECT text FROM label WHERE id = arch_id) IS ?5"
        " AND ifnull((SELECT text FROM label WHERE id = source_id) = ?6, 1) ORDER BY t.id DESC",
        "itttttt", build->project_id, build->variant, record->name ? record->name->key : NULL,
        former_key, record->arch, record->source,
        record->kind == RECORD_DIAGNOSTIC ? record->detail->message : "");
    while (sql_next(&row)) {
        struct triage triage = {.id = sql_int(&row, 0),
                                .build_id = sql_int(&row, 1),
                                .build_time = sql_int(&row, 2),
                                .commit = keep_text(memory, &row, 3),
                                .branch = keep_text(memory, &row, 4),
                                .target_branch = keep_text(memory, &row, 5),
                                .subject = keep_text(memory, &row, 6),
                                .pull_request = keep_text(memory, &row, 7),
                                .before = read_state(&row, 8, record, memory),
                                .after = read_state(&row, 11, record, memory),
                                .time_ratio = sql_number(&row, 14),
                                .failing = sql_int(&row, 15),
                                .last_build_of_format_2 = sql_int(&row, 16),
                                .accepted = sql_int(&row, 17),
                                .note = keep_text(memory, &row, 18)};
        triage.before.line_sum = keep_text(memory, &row, 19);
        triage.after.line_sum = keep_text(memory, &row, 20);
        g_array_append_val(triages, triage);
    }
    return triages;
}

GArray *store_triage_landings(struct session *session, int64_t triage_id)
{
    return sql_ints(session, "SELECT build_id FROM triage_landing WHERE triage_id = ?", "i",
                    triage_id);
}

GArray *store_triage_fixes(struct session *session, int64_t triage_id)
{
    return sql_ints(session,
                    "SELECT build_id FROM derived_regression g"
                    " CROSS JOIN derived_step s ON (s.index_id, position) = (g.index_id, since)"
                    " WHERE triage_id = ? AND state = 3",
                    "i", triage_id);
}
