#include "lib/history/code_sizes.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/policy/policy.h"
#include "lib/store/sets.h"

/* For each build, how much a file's sums changed with it. */
struct file_steps {
    int64_t bytes;
    int64_t unsized_kernels;
};

/* From a name to its struct file_steps, one for each build. */
struct size_tables {
    GHashTable *by_source;
    GHashTable *by_family; /* of the kernels that name no file, such as those of loose cubins */
};

static void count_kernels(struct size_tables tables, const struct timeline *timeline, int position,
                          const struct facts *facts, const char *arch, int sign)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (arch && g_strcmp0(kernel->arch, arch) != 0)
            continue;
        GHashTable *table = kernel->source ? tables.by_source : tables.by_family;
        const char *name = kernel->source ? kernel->source
                           : kernel->name ? kernel->name->family
                                          : UNNAMED;
        struct file_steps *steps = g_hash_table_lookup(table, name);
        if (!steps)
            g_hash_table_insert(table, g_strdup(name),
                                steps = g_new0(struct file_steps, timeline->length));
        if (kernel->metrics[METRIC_CODE_SIZE] == UNKNOWN)
            steps[position].unsized_kernels += sign;
        else
            steps[position].bytes += (int64_t)sign * kernel->metrics[METRIC_CODE_SIZE];
    }
}

static struct file_sizes add_up(const struct file_steps *steps, int length)
{
    struct file_sizes file = {.bytes = g_new(int64_t, length)};
    struct file_steps sum = {0};
    for (int position = 0; position < length; position++) {
        sum.bytes += steps[position].bytes;
        sum.unsized_kernels += steps[position].unsized_kernels;
        file.bytes[position] = sum.unsized_kernels ? SIZE_UNKNOWN : sum.bytes;
    }
    return file;
}

static void clear_file(void *file)
{
    g_free(((struct file_sizes *)file)->source);
    g_free(((struct file_sizes *)file)->family);
    g_free(((struct file_sizes *)file)->bytes);
}

bool file_growth(const struct file_sizes *file, int length, int64_t *bytes)
{
    *bytes = file->bytes[length - 1] - file->bytes[0];
    return file->bytes[0] != SIZE_UNKNOWN && file->bytes[length - 1] != SIZE_UNKNOWN;
}

struct file_order {
    enum size_order by;
    int length;
};

static int64_t weight_of(const struct file_sizes *file, const struct file_order *order)
{
    int64_t growth;
    if (order->by == BY_SIZE)
        return file->bytes[order->length - 1];
    return file_growth(file, order->length, &growth) ? growth : INT64_MIN;
}

static int compare_files(const void *left_file, const void *right_file, void *file_order)
{
    const struct file_sizes *left = left_file, *right = right_file;
    int64_t left_weight = weight_of(left, file_order), right_weight = weight_of(right, file_order);
    int order = (left_weight < right_weight) - (left_weight > right_weight);
    if (!order)
        order = g_strcmp0(left->source, right->source);
    return order ? order : g_strcmp0(left->family, right->family);
}

static void add_rows(GArray *files, GHashTable *table, bool is_by_source, int length)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table);
    for (void *name, *steps; g_hash_table_iter_next(&iterator, &name, &steps);) {
        struct file_sizes file = add_up(steps, length);
        *(is_by_source ? &file.source : &file.family) = g_strdup(name);
        g_array_append_val(files, file);
    }
}

GArray *code_sizes_by_file(struct session *session, const struct timeline *timeline,
                           const char *arch, enum size_order order)
{
    g_autoptr(GHashTable) by_source = hash_table_of_text(g_free, g_free);
    g_autoptr(GHashTable) by_family = hash_table_of_text(g_free, g_free);
    struct size_tables tables = {by_source, by_family};
    for (int position = 0; position < timeline->length; position++) {
        g_autoptr(facts_t) removed = facts_new();
        g_autoptr(facts_t) added = facts_new();
        store_load_difference(session, position ? timeline->moments[position - 1].set_id : 0,
                              timeline->moments[position].set_id, removed, added);
        count_kernels(tables, timeline, position, removed, arch, -1);
        count_kernels(tables, timeline, position, added, arch, 1);
    }
    GArray *files = g_array_new(false, false, sizeof(struct file_sizes));
    g_array_set_clear_func(files, clear_file);
    add_rows(files, by_source, true, timeline->length);
    add_rows(files, by_family, false, timeline->length);
    g_array_sort_with_data(files, compare_files, &(struct file_order){order, timeline->length});
    return files;
}
