#include "lib/history/former_kernels.h"

#include "lib/base/hash.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/symbols.h"
#include "lib/store/timeline.h"

/* Each costs a walk through its records, and a short search can find thousands. */
#define SYMBOLS_TRACED_MAX 500

static int compare_last_seen(const void *left, const void *right)
{
    return ((const struct presence *)right)->last - ((const struct presence *)left)->last;
}

/* For each of the newest symbols that the timeline has, its last presence. The latest is first. */
static GArray *last_presences(struct session *session, const struct timeline *timeline,
                              const GArray *symbol_ids)
{
    GArray *lasts = g_array_new(false, false, sizeof(struct presence));
    for (size_t i = 0; i < MIN(symbol_ids->len, SYMBOLS_TRACED_MAX); i++) {
        g_autoptr(GArray) presences =
            store_load_presences(session, timeline, ids_at(symbol_ids, symbol_ids->len - 1 - i));
        g_array_sort(presences, compare_last_seen);
        g_array_append_vals(lasts, presences->data, MIN(presences->len, 1));
    }
    g_array_sort(lasts, compare_last_seen);
    return lasts;
}

/* Returns whether the name is new. Parameters are no part of it, as no list shows them. */
static bool add_name(GHashTable *names, const struct kernel_name *name)
{
    return g_hash_table_add(names, g_strconcat(name->family, " ", name->short_name, NULL));
}

GArray *former_kernels_find(struct session *session, const struct build *build,
                            const struct kernel_table *table, const struct search *search,
                            size_t limit, struct facts *facts)
{
    g_autoptr(GHashTable) keys = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < table->records->len; i++) {
        const struct record *record = table->records->pdata[i];
        if (record->name)
            g_hash_table_add(keys, (char *)record->name->key);
    }
    GArray *found = g_array_new(false, false, sizeof(struct former_kernel));
    g_autoptr(GArray) symbol_ids = store_search_symbols(session, build->project_id, search, keys);
    if (!symbol_ids->len)
        return found;

    g_autoptr(GHashTable) names = hash_table_of_text(g_free, NULL);
    for (size_t i = 0; i < table->records->len; i++) {
        const struct record *record = table->records->pdata[i];
        if (record->name && record->kind == RECORD_KERNEL)
            add_name(names, record->name);
    }
    g_autoptr(timeline_t) timeline = store_load_timeline(session, build, 0);
    g_autoptr(GArray) lasts = last_presences(session, timeline, symbol_ids);
    for (size_t i = 0; i < lasts->len && found->len < limit; i++) {
        const struct presence *last = &g_array_index(lasts, struct presence, i);
        const struct record *record = store_load_record(session, last->record_id, facts);
        if (!record || record->kind != RECORD_KERNEL || !add_name(names, record->name))
            continue;
        struct former_kernel former = {*record, timeline->moments[last->last].build_id};
        g_array_append_val(found, former);
    }
    return found;
}
