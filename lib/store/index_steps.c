#include "lib/store/index_steps.h"

#include "lib/base/hash.h"
#include "lib/base/json.h"
#include "lib/store/ids.h"
#include "lib/store/sql.h"

#define NAME_VALUES(name)                                                                          \
    (name)->project_id, (name)->branch, (name)->variant, (int32_t)(name)->is_recent

int64_t store_find_index(struct session *session, const struct index_name *name)
{
    return sql_run(session,
                   "SELECT id FROM derived_index WHERE (project_id, branch, variant, is_recent,"
                   " is_default_branch, cache_key) = (?, ?, ?, ?, ?, ?)",
                   "ittnnt", NAME_VALUES(name), (int32_t)name->is_default_branch, name->cache_key);
}

void store_delete_index(struct session *session, const struct index_name *name)
{
    sql_run(
        session,
        "DELETE FROM derived_index WHERE (project_id, branch, variant, is_recent) = (?, ?, ?, ?)",
        "ittn", NAME_VALUES(name));
}

int64_t store_reset_index(struct session *session, const struct index_name *name)
{
    store_delete_index(session, name);
    return sql_run(session,
                   "INSERT INTO derived_index VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
                   "ittnnt", NAME_VALUES(name), (int32_t)name->is_default_branch, name->cache_key);
}

bool store_find_recent_index(struct session *session, struct index_name *name,
                             GStringChunk *strings)
{
    g_auto(query_t) query = sql_query(
        session, "SELECT project_id, branch, variant FROM derived_index WHERE is_recent", "");
    if (!sql_next(&query))
        return false;
    *name =
        (struct index_name){sql_int(&query, 0), g_string_chunk_insert(strings, sql_text(&query, 1)),
                            g_string_chunk_insert(strings, sql_text(&query, 2)), true};
    return true;
}

void store_rewind_index(struct session *session, int64_t index_id, int64_t position)
{
    if (!sql_run(session,
                 "DELETE FROM derived_step WHERE index_id = ? AND position >= ? RETURNING 1", "ii",
                 index_id, position))
        return;
    sql_run(session, "DELETE FROM derived_regression WHERE index_id = ? AND introduced >= ?", "ii",
            index_id, position);
    sql_run(session,
            "UPDATE derived_regression SET (state, since, tracked_record_id, symbol_id)"
            " = (past.state, past.since, past.tracked_record_id, past.symbol_id)"
            " FROM derived_regression_past past WHERE derived_regression.id = past.regression_id"
            " AND past.index_id = ?1 AND past.until >= ?2 AND past.since < ?2",
            "ii", index_id, position);
    sql_run(session, "DELETE FROM derived_time WHERE index_id = ? AND position >= ?", "ii",
            index_id, position);
    sql_run(session, "DELETE FROM derived_regression_past WHERE index_id = ? AND until >= ?", "ii",
            index_id, position);
}

void store_rewind_indexes(struct session *session, int64_t build_id)
{
    /* An index lacks the builds that are not complete, so look past those. */
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(int64_t[2]));
    g_auto(query_t) query =
        sql_query(session,
                  "WITH RECURSIVE later (id, goes_on) AS (SELECT ?, 1 UNION"
                  " SELECT b.id, b.status <> 'complete' FROM later"
                  " JOIN build b ON b.previous_id = later.id WHERE goes_on)"
                  " SELECT index_id, min(position) FROM later"
                  " CROSS JOIN derived_step ON build_id = later.id GROUP BY index_id",
                  "i", build_id);
    while (sql_next(&query))
        g_array_append_vals(steps, (int64_t[]){sql_int(&query, 0), sql_int(&query, 1)}, 1);
    for (size_t i = 0; i < steps->len; i++)
        store_rewind_index(session, ids_at(steps, 2 * i), ids_at(steps, 2 * i + 1));
}

void store_delete_short_indexes(struct session *session, int64_t project_id, const char *variant)
{
    sql_run(session,
            "DELETE FROM derived_index WHERE project_id = ? AND variant = ?"
            " AND (is_recent OR NOT is_default_branch)",
            "it", project_id, variant);
}

void store_delete_unused_indexes(struct session *session, int64_t project_id)
{
    sql_run(
        session,
        "DELETE FROM derived_index AS l WHERE project_id = ?1 AND NOT EXISTS (SELECT 1"
        " FROM build_branch WHERE project_id = ?1 AND branch = l.branch AND variant = l.variant)",
        "i", project_id);
}

bool totals_cover(enum metric metric)
{
    return metric == METRIC_OCCUPANCY || metric_info(metric)->has_total;
}

#define STORED_NUMBERS_MAX (2 + 2 * METRIC_COUNT)

/* Lists the numbers in the order in which they are stored, and returns how many there are. */
static size_t list_numbers(struct totals *totals, int64_t *numbers[STORED_NUMBERS_MAX])
{
    size_t count = 0;
    numbers[count++] = &totals->kernels;
    numbers[count++] = &totals->spilling;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (totals_cover(metric)) {
            numbers[count++] = &totals->sums[metric];
            numbers[count++] = &totals->counts[metric];
        }
    return count;
}

static void encode_totals(void *arch, void *totals, void *by_arch)
{
    int64_t *numbers[STORED_NUMBERS_MAX];
    json_t *array = json_array();
    for (size_t i = 0, count = list_numbers(totals, numbers); i < count; i++)
        json_array_append_new(array, json_integer(*numbers[i]));
    json_object_set_new(by_arch, arch, array);
}

void store_add_step(struct session *session, int64_t index_id, const struct step *step)
{
    g_autoptr(json_t) by_arch = json_object();
    g_hash_table_foreach(step->totals, encode_totals, by_arch);
    g_autofree char *text = json_dumps(by_arch, JSON_COMPACT);
    sql_run(session, "INSERT INTO derived_step VALUES (?, ?, ?, ?)", "iiit", index_id,
            step->position, step->build_id, text);
}

int64_t store_step_position(struct session *session, int64_t index_id, int64_t build_id)
{
    return sql_run(session,
                   "SELECT position FROM derived_step INDEXED BY derived_step_by_build"
                   " WHERE index_id = ? AND build_id = ?",
                   "ii", index_id, build_id);
}

int64_t store_step_build(struct session *session, int64_t index_id, int64_t position)
{
    return sql_run(session, "SELECT build_id FROM derived_step WHERE index_id = ? AND position = ?",
                   "ii", index_id, position);
}

struct step store_load_step(struct session *session, int64_t index_id, int64_t position)
{
    struct step step = {.totals = hash_table_of_text(g_free, g_free)};
    g_auto(query_t) query =
        sql_query(session,
                  "SELECT position, build_id, totals FROM derived_step"
                  " WHERE index_id = ? AND position <= ? ORDER BY position DESC LIMIT 1",
                  "ii", index_id, position);
    if (!sql_next(&query))
        return step;
    step.position = sql_int(&query, 0);
    step.build_id = sql_int(&query, 1);
    g_autoptr(json_t) by_arch = json_loads(sql_text(&query, 2), 0, NULL);
    for (void *at = json_object_iter(by_arch); at; at = json_object_iter_next(by_arch, at)) {
        struct totals *totals = g_new0(struct totals, 1);
        int64_t *numbers[STORED_NUMBERS_MAX];
        for (size_t i = 0, count = list_numbers(totals, numbers); i < count; i++)
            *numbers[i] = json_integer_value(json_array_get(json_object_iter_value(at), i));
        g_hash_table_insert(step.totals, g_strdup(json_object_iter_key(at)), totals);
    }
    return step;
}

void step_clear(struct step *step)
{
    g_clear_pointer(&step->totals, g_hash_table_unref);
}
