/* Finds kernel records by symbol and architecture; sm_90 and sm_90a count as one. */
#pragma once
#include "lib/kernel/facts.h"

/* Borrows the records, so no kernel may be added to their facts while it is used. Free with
 * g_hash_table_unref. */
GHashTable *kernel_index_new(void);
void kernel_index_put(GHashTable *index, struct record *record);
void kernel_index_add(GHashTable *index, const struct facts *facts);

/* An array of `struct record *`, or NULL. */
const GPtrArray *kernel_index_find(GHashTable *index, const struct record *like);
