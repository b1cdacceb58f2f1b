/* All records of a stored build, in order of name. Recent tables are
 * cached, and one for a neighbouring build is derived from a cached one. */
#pragma once
#include "lib/store/builds.h"

struct kernel_table {
    GPtrArray *records; /* of every kind */
};

struct table_cache *table_cache_new(void);
void table_cache_free(struct table_cache *cache);

/* The result is immutable. */
struct kernel_table *kernel_table_get(struct table_cache *cache, struct session *session,
                                      const struct build *build);
void kernel_table_unref(struct kernel_table *table);
typedef struct kernel_table kernel_table_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(kernel_table_t, kernel_table_unref)
