/* All records of a stored build, in order of name. Recent tables are
 * cached, and one for a neighbouring build is derived from a cached one. */
#pragma once
#include "lib/store/builds.h"

struct table_row {
    const struct record *record;
};

struct kernel_table {
    GArray *rows; /* struct table_row, of every kind of record */
};

struct table_cache *table_cache_new(void);
void table_cache_free(struct table_cache *cache);

/* The result is immutable. */
struct kernel_table *kernel_table_get(struct table_cache *cache, struct session *session,
                                      const struct build *build);
void kernel_table_unref(struct kernel_table *table);
typedef struct kernel_table kernel_table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kernel_table_t, kernel_table_unref)

static inline const struct table_row *kernel_table_at(const struct kernel_table *table,
                                                      size_t index)
{
    return &g_array_index(table->rows, struct table_row, index);
}
