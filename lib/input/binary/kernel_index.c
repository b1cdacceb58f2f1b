#include "lib/input/binary/kernel_index.h"

#include "lib/base/hash.h"

static guint hash_kernel(const void *key)
{
    const struct record *kernel = key;
    return (guint)hash_text(kernel->symbol, arch_number(kernel->arch));
}

static gboolean same_kernel(const void *left_key, const void *right_key)
{
    const struct record *left = left_key;
    const struct record *right = right_key;
    return g_strcmp0(left->symbol, right->symbol) == 0 &&
           arch_number(left->arch) == arch_number(right->arch);
}

GHashTable *kernel_index_new(void)
{
    return g_hash_table_new_full(hash_kernel, same_kernel, NULL, (GDestroyNotify)g_ptr_array_unref);
}

void kernel_index_put(GHashTable *index, struct record *record)
{
    GPtrArray *alike = g_hash_table_lookup(index, record);
    if (!alike)
        g_hash_table_insert(index, record, alike = g_ptr_array_new());
    g_ptr_array_add(alike, record);
}

void kernel_index_add(GHashTable *index, const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        kernel_index_put(index, facts_at(facts, RECORD_KERNEL, i));
}

const GPtrArray *kernel_index_find(GHashTable *index, const struct record *like)
{
    return g_hash_table_lookup(index, like);
}
