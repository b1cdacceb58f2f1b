/* Reading sets. set_write.c writes them. */
#include "lib/store/sets.h"

#include "lib/store/ids.h"
#include "lib/store/sql.h"

#include <stdlib.h>

/* Sets further apart than this are quicker to compare by their members. */
#define PATH_LENGTH_MAX 16

struct set {
    int64_t id;
    int64_t base_id;
    int64_t first_record_id;
    int64_t last_record_id;
    bool has_checkpoint;
};

static struct set load_set(struct session *session, int64_t id)
{
    g_auto(query_t) query = sql_query(session,
                                      "SELECT base_id, first_record_id, last_record_id, replay_cost"
                                      " FROM record_set WHERE id = ?",
                                      "i", id);
    if (sql_next(&query))
        return (struct set){id, sql_int(&query, 0), sql_int(&query, 1), sql_int(&query, 2),
                            sql_int(&query, 3) == 0};
    session_fail_damaged(session, "a record set is missing");
    return (struct set){0};
}

static void collect_rows(struct session *session, const struct set *set, GArray *added,
                         GArray *removed)
{
    g_auto(query_t) query =
        sql_query(session, "SELECT id, replaces_id, kind FROM record WHERE id BETWEEN ? AND ?",
                  "ii", set->first_record_id, set->last_record_id);
    while (sql_next(&query)) {
        if (sql_number(&query, 2) != UNKNOWN)
            ids_add(added, sql_int(&query, 0));
        if (sql_int(&query, 1))
            ids_add(removed, sql_int(&query, 1));
    }
}

static void read_checkpoint(struct session *session, int64_t set_id, GArray *members)
{
    g_auto(query_t) query =
        sql_query(session, "SELECT members FROM checkpoint WHERE set_id = ?", "i", set_id);
    if (!sql_next(&query)) {
        session_fail_damaged(session, "a checkpoint is missing");
        return;
    }
    uint64_t id = 0, gap = 0;
    for (const char *at = sql_text(&query, 0); *at; at++) {
        if (g_ascii_isdigit(*at)) {
            gap = gap * 10 + (*at - '0');
        } else if (gap) {
            id += gap;
            ids_add(members, (int64_t)id);
            gap = 0;
        }
    }
}

GArray *store_set_members(struct session *session, int64_t set_id)
{
    GArray *members = ids_new();
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(struct set));
    while (set_id) {
        struct set set = load_set(session, set_id);
        if (set.has_checkpoint)
            read_checkpoint(session, set_id, members);
        else
            g_array_append_val(chain, set);
        set_id = set.has_checkpoint ? 0 : set.base_id;
    }
    /* Oldest first, which keeps the members in order. */
    g_autoptr(GArray) removed = ids_new();
    for (size_t i = chain->len; i-- > 0;)
        collect_rows(session, &g_array_index(chain, struct set, i), members, removed);
    ids_sort(removed);
    ids_cancel(members, removed);
    return members;
}

void store_load_set(struct session *session, int64_t set_id, struct facts *facts)
{
    g_autoptr(GArray) members = store_set_members(session, set_id);
    store_load_records(session, members, facts);
}

bool store_set_exists(struct session *session, int64_t set_id)
{
    return sql_run(session, "SELECT 1 FROM record_set WHERE id = ?", "i", set_id);
}

bool store_set_has_twin(struct session *session, int64_t set_id, int64_t record_id)
{
    g_autoptr(GArray) members = store_set_members(session, set_id);
    g_autoptr(GArray) alike =
        sql_ints(session,
                 "SELECT r.id FROM record own JOIN record r USING (symbol_id) WHERE own.id = ?"
                 " AND r.id <> own.id AND (r.kind, r.arch_id, r.source_id) IS (own.kind, "
                 "own.arch_id, own.source_id)",
                 "i", record_id);
    for (size_t i = 0; i < alike->len; i++)
        if (ids_contain(members, ids_at(alike, i)))
            return true;
    return false;
}

/* Climbs from both sets to their common base. A base has the smaller id. */
static bool diff_along_path(struct session *session, int64_t before_id, int64_t after_id,
                            GArray *removed, GArray *added)
{
    struct set path[PATH_LENGTH_MAX];
    bool leads_to_after[PATH_LENGTH_MAX];
    int length = 0;
    for (; before_id != after_id; length++) {
        if (length == PATH_LENGTH_MAX)
            return false;
        leads_to_after[length] = after_id > before_id;
        int64_t *climber = leads_to_after[length] ? &after_id : &before_id;
        path[length] = load_set(session, *climber);
        *climber = path[length].base_id;
    }
    for (int i = 0; i < length; i++)
        collect_rows(session, &path[i], leads_to_after[i] ? added : removed,
                     leads_to_after[i] ? removed : added);
    ids_sort(removed);
    ids_sort(added);
    return true;
}

void store_diff_sets(struct session *session, int64_t before_id, int64_t after_id, GArray **removed,
                     GArray **added)
{
    *removed = ids_new();
    *added = ids_new();
    if (!diff_along_path(session, before_id, after_id, *removed, *added)) {
        g_array_unref(*removed);
        g_array_unref(*added);
        *removed = store_set_members(session, before_id);
        *added = store_set_members(session, after_id);
    }
    ids_cancel(*removed, *added);
}

void store_load_difference(struct session *session, int64_t before_id, int64_t after_id,
                           struct facts *removed, struct facts *added)
{
    g_autoptr(GArray) removed_ids = NULL;
    g_autoptr(GArray) added_ids = NULL;
    store_diff_sets(session, before_id, after_id, &removed_ids, &added_ids);
    store_load_records(session, removed_ids, removed);
    store_load_records(session, added_ids, added);
}

static GArray *list_shared(struct session *session, int64_t after_id, const struct facts *after)
{
    g_autoptr(GArray) loaded = store_ids_of(after);
    GArray *shared_ids = store_set_members(session, after_id);
    ids_cancel(shared_ids, loaded);
    return shared_ids;
}

/* `after` takes over `shared`. */
static void add_to_both(struct facts *shared, struct facts *before, struct facts *after)
{
    facts_own(after, shared, (GDestroyNotify)facts_free);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        const GArray *records = shared->records[kind];
        g_array_append_vals(before->records[kind], records->data, records->len);
        g_array_append_vals(after->records[kind], records->data, records->len);
    }
}

void store_load_shared(struct session *session, int64_t after_id, struct facts *before,
                       struct facts *after, record_filter *wanted, void *data)
{
    g_autoptr(GArray) ids = list_shared(session, after_id, after);
    struct facts *shared = facts_new();
    store_load_records_if(session, ids, wanted, data, shared);
    add_to_both(shared, before, after);
}

void store_release_set(struct session *session, int64_t set_id)
{
    while (set_id && !sql_run(session,
                              "SELECT 1 FROM build WHERE set_id = ?1"
                              " UNION ALL SELECT 1 FROM record_set WHERE base_id = ?1 LIMIT 1",
                              "i", set_id)) {
        struct set set = load_set(session, set_id);
        sql_run(session, "DELETE FROM record WHERE id BETWEEN ? AND ?", "ii", set.first_record_id,
                set.last_record_id);
        sql_run(session, "DELETE FROM record_set WHERE id = ?", "i", set_id);
        set_id = set.base_id;
    }
}
