/* All records of a stored build, in order of name and with their occupancy. Recent tables are
 * cached, and one for a neighbouring build is derived from a cached one. */
#pragma once
#include "lib/store/builds.h"
#include "lib/verdict/assess.h"

struct table_row {
    const struct record *record;
    float occupancy;           /* negative if unknown */
    int32_t registers_to_lose; /* or UNKNOWN */
};

struct kernel_table {
    GArray *rows; /* struct table_row, of every kind of record */
};

struct table_cache *table_cache_new(void);
void table_cache_free(struct table_cache *cache);

/* `key` must differ wherever the assessor's policy or overrides do. The result is immutable. */
struct kernel_table *kernel_table_get(struct table_cache *cache, struct session *session,
                                      const struct build *build, struct assessor *assessor,
                                      const char *key);
void kernel_table_unref(struct kernel_table *table);
typedef struct kernel_table kernel_table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kernel_table_t, kernel_table_unref)

/* As metric_read, but for occupancy too. */
int32_t table_row_metric(const struct table_row *row, enum metric metric);

static inline const struct table_row *kernel_table_at(const struct kernel_table *table,
                                                      size_t index)
{
    return &g_array_index(table->rows, struct table_row, index);
}
