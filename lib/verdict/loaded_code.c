#include "lib/verdict/loaded_code.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"

struct code_index {
    const struct facts *facts;
    GHashTable *kernels; /* a set of records, equal where their key and architecture are */
};

static guint hash_code(const void *key)
{
    const struct record *kernel = key;
    return (guint)hash_text(kernel->name->key, gpu_arch_identity(kernel->arch));
}

static gboolean is_same_code(const void *left_key, const void *right_key)
{
    const struct record *left = left_key, *right = right_key;
    return gpu_arch_identity(left->arch) == gpu_arch_identity(right->arch) &&
           g_str_equal(left->name->key, right->name->key);
}

struct code_index *code_index_new(const struct facts *facts)
{
    struct code_index *index = g_new0(struct code_index, 1);
    index->facts = facts;
    return index;
}

void code_index_free(struct code_index *index)
{
    if (index && index->kernels)
        g_hash_table_unref(index->kernels);
    g_free(index);
}

static void fill(struct code_index *index)
{
    index->kernels = g_hash_table_new(hash_code, is_same_code);
    for (size_t i = 0; i < facts_count(index->facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(index->facts, RECORD_KERNEL, i);
        if (!kernel->name)
            continue;
        /* Among namesakes, the order of the input must not decide. */
        const struct record *namesake = g_hash_table_lookup(index->kernels, kernel);
        if (!namesake || record_compare(kernel, namesake) < 0)
            g_hash_table_add(index->kernels, kernel);
    }
}

const struct record *code_index_find(struct code_index *index, const struct gpu *gpu,
                                     const struct record *kernel)
{
    if (!kernel->name)
        return NULL;
    if (!index->kernels)
        fill(index);
    const struct record *newest = NULL;
    for (const struct gpu *arch = gpu_architectures(); arch->name; arch++) {
        if (arch->number / 10 != gpu->number / 10)
            continue;
        const struct record *code = g_hash_table_lookup(
            index->kernels, &(struct record){.name = kernel->name, .arch = arch->arch});
        if (code && gpu_runs(gpu, code->arch))
            newest = code;
    }
    return newest;
}

bool code_index_loads(struct code_index *index, const struct gpu *gpu, const struct record *kernel)
{
    if (!kernel->arch || gpu_is_native(gpu, kernel->arch))
        return true;
    if (!gpu_runs(gpu, kernel->arch))
        return false;
    const struct record *loaded = index ? code_index_find(index, gpu, kernel) : NULL;
    return !loaded || arch_number(loaded->arch) <= arch_number(kernel->arch);
}

bool gpu_has_choice_of_code(const struct gpu *gpu)
{
    return gpu->number % 10 != 0 && !gpu->tegra;
}
