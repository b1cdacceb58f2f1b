#include "lib/history/code_sizes.h"

#include "lib/base/hash.h"
#include "lib/store/sets.h"

/* For each build, how much a file's sums changed with it. */
struct file_steps {
    int64_t bytes;
    int64_t unsized_kernels;
};

static void count_kernels(GHashTable *files, const struct timeline *timeline, int position,
                          const struct facts *facts, const char *arch, int sign)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (arch && g_strcmp0(kernel->arch, arch) != 0)
            continue;
        const char *source = kernel->source ? kernel->source : "";
        struct file_steps *steps = g_hash_table_lookup(files, source);
        if (!steps)
            g_hash_table_insert(files, g_strdup(source),
                                steps = g_new0(struct file_steps, timeline->length));
        if (kernel->metrics[METRIC_CODE_SIZE] == UNKNOWN)
            steps[position].unsized_kernels += sign;
        else
            steps[position].bytes += (int64_t)sign * kernel->metrics[METRIC_CODE_SIZE];
    }
}

static struct file_sizes add_up(const char *source, const struct file_steps *steps, int length)
{
    struct file_sizes file = {*source ? g_strdup(source) : NULL, g_new(int64_t, length)};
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
    g_free(((struct file_sizes *)file)->bytes);
}

static int compare_files(const void *left_file, const void *right_file, void *last_position)
{
    const struct file_sizes *left = left_file, *right = right_file;
    int last = GPOINTER_TO_INT(last_position);
    int order = (left->bytes[last] < right->bytes[last]) - (left->bytes[last] > right->bytes[last]);
    return order ? order : g_strcmp0(left->source, right->source);
}

GArray *code_sizes_by_file(struct session *session, const struct timeline *timeline,
                           const char *arch)
{
    g_autoptr(GHashTable) by_source = hash_table_of_text(g_free, g_free);
    for (int position = 0; position < timeline->length; position++) {
        g_autoptr(facts_t) removed = facts_new();
        g_autoptr(facts_t) added = facts_new();
        store_load_difference(session, position ? timeline->moments[position - 1].set_id : 0,
                              timeline->moments[position].set_id, removed, added);
        count_kernels(by_source, timeline, position, removed, arch, -1);
        count_kernels(by_source, timeline, position, added, arch, 1);
    }
    GArray *files = g_array_new(false, false, sizeof(struct file_sizes));
    g_array_set_clear_func(files, clear_file);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_source);
    for (void *source, *steps; g_hash_table_iter_next(&iterator, &source, &steps);) {
        struct file_sizes file = add_up(source, steps, timeline->length);
        g_array_append_val(files, file);
    }
    g_array_sort_with_data(files, compare_files, GINT_TO_POINTER(timeline->length - 1));
    return files;
}
