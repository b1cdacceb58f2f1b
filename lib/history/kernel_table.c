#include "lib/history/kernel_table.h"

#include "lib/kernel/name.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"

#include <string.h>

#define CACHED_TABLES_MAX 8
#define CACHED_ROWS_MAX 500000 /* besides the newest table's */
#define BATCHES_MAX 256

struct cached_table {
    struct kernel_table table;
    int64_t project_id;
    int64_t set_id;
    char *variant;
    GPtrArray *batches; /* shared boxes of `struct facts *`, which hold the records */
    size_t loaded_rows; /* in those, some of them no longer in the table */
};

struct table_cache {
    GMutex lock;
    GQueue tables; /* the last used first */
    /* Held while a table is loaded from nothing, which bounds the memory that readers take. */
    GMutex loading;
};

static void clear_batch(void *batch)
{
    facts_free(*(struct facts **)batch);
}

static void release_batch(void *batch)
{
    g_atomic_rc_box_release_full(batch, clear_batch);
}

static void clear_table(void *data)
{
    struct cached_table *cached = data;
    g_ptr_array_unref(cached->table.records);
    g_ptr_array_unref(cached->batches);
    g_free(cached->variant);
}

void kernel_table_unref(struct kernel_table *table)
{
    g_atomic_rc_box_release_full(table, clear_table);
}

struct table_cache *table_cache_new(void)
{
    struct table_cache *cache = g_new0(struct table_cache, 1);
    g_mutex_init(&cache->lock);
    g_mutex_init(&cache->loading);
    return cache;
}

void table_cache_free(struct table_cache *cache)
{
    g_queue_clear_full(&cache->tables, (GDestroyNotify)kernel_table_unref);
    g_mutex_clear(&cache->lock);
    g_mutex_clear(&cache->loading);
    g_free(cache);
}

static int compare_records(const struct record *left, const struct record *right)
{
    int order = left->name == right->name ? 0
                : !left->name || !right->name
                    ? !left->name - !right->name
                    : strverscmp(left->name->short_name, right->name->short_name);
    if (!order)
        order = arch_number(left->arch) - arch_number(right->arch);
    return order ? order : record_compare(left, right);
}

static int compare_pointed_records(const void *left, const void *right)
{
    return compare_records(*(const struct record *const *)left,
                           *(const struct record *const *)right);
}

/* Loads records into a new batch of the table, and returns them in order. */
static GPtrArray *load_batch(struct session *session, const GArray *ids,
                             struct cached_table *cached)
{
    struct facts **batch = g_atomic_rc_box_new(struct facts *);
    *batch = facts_new();
    g_ptr_array_add(cached->batches, batch);
    cached->loaded_rows += ids->len;
    store_load_records(session, ids, *batch);
    GPtrArray *records = g_ptr_array_sized_new(ids->len);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_ptr_array_extend_and_steal(records, facts_list(*batch, kind));
    g_ptr_array_sort(records, compare_pointed_records);
    return records;
}

/* The index of the first record that does not come before `record`. */
static size_t place_of(const GPtrArray *records, const struct record *record)
{
    size_t low = 0, high = records->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_records(records->pdata[middle], record) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static GPtrArray *merge(const GPtrArray *old, const GArray *removed_ids, const GPtrArray *added)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < removed_ids->len; i++)
        g_hash_table_add(removed, ID_KEY(ids_at(removed_ids, i)));
    GPtrArray *records = g_ptr_array_sized_new(old->len + added->len);
    size_t at = 0;
    for (size_t i = 0; i <= added->len; i++) {
        struct record *next = i < added->len ? added->pdata[i] : NULL;
        for (size_t end = next ? place_of(old, next) : old->len; at < end; at++) {
            struct record *record = old->pdata[at];
            if (!g_hash_table_contains(removed, ID_KEY(record->id)))
                g_ptr_array_add(records, record);
        }
        if (next)
            g_ptr_array_add(records, next);
    }
    return records;
}

static bool derive(struct session *session, const struct cached_table *from,
                   struct cached_table *cached)
{
    if (!from || from->batches->len >= BATCHES_MAX || !store_set_exists(session, from->set_id))
        return false;
    g_autoptr(GArray) removed = NULL;
    g_autoptr(GArray) added = NULL;
    store_diff_sets(session, from->set_id, cached->set_id, &removed, &added);
    if (from->loaded_rows + added->len > 2 * (from->table.records->len - removed->len + added->len))
        return false;
    for (size_t i = 0; i < from->batches->len; i++)
        g_ptr_array_add(cached->batches, g_atomic_rc_box_acquire(from->batches->pdata[i]));
    cached->loaded_rows = from->loaded_rows;
    g_autoptr(GPtrArray) added_records = load_batch(session, added, cached);
    cached->table.records = merge(from->table.records, removed, added_records);
    return true;
}

/* The table of that very set, else the last used of the same variant, else NULL. */
static struct cached_table *find_nearest(struct table_cache *cache, const struct build *build)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    struct cached_table *nearest = NULL;
    for (GList *link = cache->tables.head; link; link = link->next) {
        struct cached_table *each = link->data;
        if (each->project_id == build->project_id &&
            (each->set_id == build->set_id ||
             (!nearest && strcmp(each->variant, build->variant) == 0)))
            nearest = each;
    }
    if (!nearest)
        return NULL;
    g_queue_remove(&cache->tables, nearest);
    g_queue_push_head(&cache->tables, nearest);
    return g_atomic_rc_box_acquire(nearest);
}

static void remember(struct table_cache *cache, struct cached_table *cached)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    size_t count = 1, rows = 0;
    for (GList *link = cache->tables.head, *next; link; link = next) {
        next = link->next;
        rows += ((struct cached_table *)link->data)->loaded_rows;
        if (++count > CACHED_TABLES_MAX || rows > CACHED_ROWS_MAX) {
            kernel_table_unref(link->data);
            g_queue_delete_link(&cache->tables, link);
        }
    }
    g_queue_push_head(&cache->tables, g_atomic_rc_box_acquire(cached));
}

/* NULL if it would have to be loaded from nothing, and `may_load` is false. */
static struct kernel_table *obtain(struct table_cache *cache, struct session *session,
                                   const struct build *build, bool may_load)
{
    struct cached_table *nearest = find_nearest(cache, build);
    g_autoptr(kernel_table_t) held = (struct kernel_table *)nearest;
    if (nearest && nearest->set_id == build->set_id)
        return g_steal_pointer(&held);

    struct cached_table made = {.project_id = build->project_id,
                                .set_id = build->set_id,
                                .batches = g_ptr_array_new_with_free_func(release_batch)};
    if (!derive(session, nearest, &made) && may_load) {
        g_autoptr(GArray) members = store_set_members(session, build->set_id);
        made.table.records = load_batch(session, members, &made);
    }
    if (!made.table.records) {
        g_ptr_array_unref(made.batches);
        return NULL;
    }
    made.variant = g_strdup(build->variant);
    struct cached_table *cached = g_atomic_rc_box_dup(sizeof made, &made);
    if (session_check(session, NULL))
        remember(cache, cached);
    return &cached->table;
}

struct kernel_table *kernel_table_get(struct table_cache *cache, struct session *session,
                                      const struct build *build)
{
    struct kernel_table *table = obtain(cache, session, build, false);
    if (table)
        return table;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->loading);
    return obtain(cache, session, build, true);
}
