#include "cli/profiler/loaded_kernels.h"

#include "cli/hook/local_input.h"
#include "lib/base/disk.h"
#include "lib/base/hash.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/packed_code.h"

static struct facts *read_cubins(char *const *paths, size_t count)
{
    g_autoptr(facts_t) facts = facts_new();
    g_autoptr(local_input_t) local = local_input_new(facts, NULL);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(FILE) file = fopen(paths[i], "rbe");
        if (!file || !input_add(local->input, fileno(file), &(struct origin){paths[i]}, NULL))
            return NULL;
    }
    return input_end(local->input, NULL) ? g_steal_pointer(&facts) : NULL;
}

/* Reads many at once, on every core, and halves them to get around one that is damaged. */
static void add_readable(GPtrArray *found, char *const *paths, size_t count)
{
    struct facts *facts = count ? read_cubins(paths, count) : NULL;
    if (facts) {
        g_ptr_array_add(found, facts);
    } else if (count > 1) {
        add_readable(found, paths, count / 2);
        add_readable(found, paths + count / 2, count - count / 2);
    }
}

static int32_t as_reported(int32_t registers)
{
    return MAX(registers, REPORTED_REGISTERS_MIN);
}

static bool may_launch(const struct record *kernel, const struct observation *seen)
{
    int32_t threads = kernel->metrics[METRIC_REQUIRED_THREADS];
    return !kernel->code ||
           (as_reported(kernel->metrics[METRIC_REGISTERS]) == as_reported(seen->registers) &&
            (threads == UNKNOWN || threads == seen->launch.block_size));
}

static bool launch_alike(const struct record *left, const struct record *right)
{
    int32_t threads = left->metrics[METRIC_REQUIRED_THREADS],
            other = right->metrics[METRIC_REQUIRED_THREADS];
    return as_reported(left->metrics[METRIC_REGISTERS]) ==
               as_reported(right->metrics[METRIC_REGISTERS]) &&
           (threads == other || threads == UNKNOWN || other == UNKNOWN);
}

static void file_record(GHashTable *by_symbol, struct record *kernel)
{
    GPtrArray *namesakes = g_hash_table_lookup(by_symbol, kernel->symbol);
    if (!namesakes)
        g_hash_table_insert(by_symbol, (char *)kernel->symbol, namesakes = g_ptr_array_new());
    g_ptr_array_add(namesakes, kernel);
}

static GHashTable *index_by_symbol(struct facts *const *all, size_t count)
{
    GHashTable *by_symbol = hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < facts_count(all[i], RECORD_KERNEL); k++)
            file_record(by_symbol, facts_at(all[i], RECORD_KERNEL, k));
    return by_symbol;
}

/* A launch's figures are rounded, so they count only where there is a choice to make. */
static const struct record *find_in(GHashTable *by_symbol, const struct observation *seen)
{
    const GPtrArray *namesakes = g_hash_table_lookup(by_symbol, seen->name);
    bool are_alike = namesakes;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        if (may_launch(namesakes->pdata[i], seen))
            return namesakes->pdata[i];
        are_alike &= launch_alike(namesakes->pdata[0], namesakes->pdata[i]);
    }
    return are_alike ? namesakes->pdata[0] : NULL;
}

static void add_without_code(struct facts *facts, const struct observation *seen, int arch)
{
    struct record kernel = record_blank(RECORD_KERNEL);
    g_autofree char *target = arch ? g_strdup_printf("sm_%d", arch) : NULL;
    kernel.symbol = seen->name;
    kernel.arch = target;
    kernel.tool = TOOL_BINARY;
    if (seen->registers > REPORTED_REGISTERS_MIN)
        kernel.metrics[METRIC_REGISTERS] = seen->registers;
    kernel.metrics[METRIC_SMEM] = seen->static_smem;
    facts_add_copy(facts, &kernel);
}

static int compare_code(const void *left, const void *right)
{
    return code_compare((*(struct record *const *)left)->code,
                        (*(struct record *const *)right)->code);
}

/* Those that launch alike become one record, whose fingerprint changes if any of theirs does. */
static void add_namesakes(struct facts *facts, GPtrArray *namesakes)
{
    g_ptr_array_sort(namesakes, compare_code);
    while (namesakes->len) {
        struct record kernel = *(struct record *)g_ptr_array_steal_index(namesakes, 0);
        uint64_t last = timed_code_of(&kernel).fingerprint, combined = last;
        for (guint i = 0; i < namesakes->len;) {
            if (!launch_alike(&kernel, namesakes->pdata[i])) {
                i++;
                continue;
            }
            uint64_t next = timed_code_of(g_ptr_array_steal_index(namesakes, i)).fingerprint;
            if (next != last)
                combined = digest_bytes(&next, sizeof next, combined);
            last = next;
        }
        struct code_summary summary = code_summary_blank(combined);
        if (combined != timed_code_of(&kernel).fingerprint)
            kernel.code = code_pack(facts, &summary);
        facts_add_copy(facts, &kernel);
    }
}

struct loaded_kernels *loaded_kernels_read(const GPtrArray *paths, const struct profile *profile)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)facts_free);
    add_readable(found, (char **)paths->pdata, paths->len);
    g_autoptr(GHashTable) read = index_by_symbol((struct facts **)found->pdata, found->len);

    struct facts *facts = facts_new();
    g_autoptr(GHashTable) added = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < profile->observations->len; i++) {
        const struct observation *seen = profile->observations->pdata[i];
        if (!find_in(read, seen) && g_hash_table_add(added, (char *)seen->name))
            add_without_code(facts, seen, profile->arch);
    }
    for (guint i = 0; i < found->len; i++)
        for (size_t k = 0; k < facts_count(found->pdata[i], RECORD_KERNEL); k++) {
            const char *symbol = facts_at(found->pdata[i], RECORD_KERNEL, k)->symbol;
            if (g_hash_table_add(added, (char *)symbol))
                add_namesakes(facts, g_hash_table_lookup(read, symbol));
        }
    struct loaded_kernels kernels = {facts, index_by_symbol(&facts, 1)};
    return g_memdup2(&kernels, sizeof kernels);
}

void loaded_kernels_free(struct loaded_kernels *kernels)
{
    g_hash_table_unref(kernels->by_symbol);
    facts_free(kernels->facts);
    g_free(kernels);
}

const struct record *loaded_kernels_find(const struct loaded_kernels *kernels,
                                         const struct observation *seen)
{
    return find_in(kernels->by_symbol, seen);
}

struct profile *loaded_kernels_label(const struct loaded_kernels *kernels,
                                     const struct profile *profile)
{
    struct profile *labelled = profile_new();
    profile_add_tool(labelled, profile->tool);
    profile_add_gpu(labelled, profile->gpu, profile->arch, profile->sm_count);
    profile_add_missing(labelled, profile->missing);
    for (guint i = 0; i < profile->observations->len; i++) {
        struct observation seen = *(struct observation *)profile->observations->pdata[i];
        const struct record *kernel = loaded_kernels_find(kernels, &seen);
        seen.fingerprint = kernel ? timed_code_of(kernel).fingerprint : 0;
        profile_add(labelled, &seen, NULL);
    }
    return labelled;
}
