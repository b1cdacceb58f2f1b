#include "lib/profile/runs.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/signature.h"

#include <stdlib.h>

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* Without launches, it marks a kernel as unsure. */
struct filed_runs {
    struct kernel_runs runs;
    struct launch launches[];
};

char *runs_own_place(const struct record *kernel)
{
    const char *configuration = record_configuration(kernel);
    struct span mark = configuration    ? span_of(configuration)
                       : kernel->source ? span_of(kernel->source)
                                        : symbol_origin(kernel->symbol);
    if (mark.at)
        return g_strdup_printf("%s %.*s", kernel->name->key, (int)span_length(mark), mark.at);
    return kernel->code ? g_strdup_printf("%s %" G_GINT64_MODIFIER "x", kernel->name->key,
                                          code_fingerprint(kernel->code))
                        : NULL;
}

struct timed_code timed_code_of(const struct record *kernel)
{
    return (struct timed_code){arch_number(kernel->arch), kernel->metrics[METRIC_REGISTERS],
                               kernel->code ? code_fingerprint(kernel->code) : 0};
}

bool timed_code_fits(const struct timed_code *code, const struct record *kernel)
{
    struct timed_code own = timed_code_of(kernel);
    if (own.arch && code->arch && own.arch != code->arch)
        return false;
    if (own.fingerprint && code->fingerprint)
        return own.fingerprint == code->fingerprint;
    return own.registers == UNKNOWN || code->registers == UNKNOWN ||
           own.registers == code->registers;
}

bool kernel_runs_are_of(const struct kernel_runs *runs, const struct record *kernel)
{
    for (size_t i = 0; runs && kernel && i < runs->code_count; i++)
        if (timed_code_fits(&runs->codes[i], kernel))
            return true;
    return false;
}

static int compare_shapes(const void *left_launch, const void *right_launch)
{
    const struct launch *left = left_launch, *right = right_launch;
    int order = ORDER(left->block_size, right->block_size);
    order = order ? order : ORDER(left->grid_blocks, right->grid_blocks);
    return order ? order : ORDER(left->dynamic_smem, right->dynamic_smem);
}

static int compare_costs(const void *left_launch, const void *right_launch)
{
    const struct launch *left = left_launch, *right = right_launch;
    int order = ORDER(right->total_ns, left->total_ns);
    return order ? order : compare_shapes(left, right);
}

void launches_sort_by_cost(struct launch *launches, size_t count)
{
    if (count)
        qsort(launches, count, sizeof *launches, compare_costs);
}

void runs_put(struct profile *profile, const char *place, const struct gathered_runs *gathered)
{
    GArray *launches = gathered ? gathered->launches : NULL;
    size_t most = launches ? launches->len : 0, count = 0;
    struct filed_runs *filed = g_malloc0(sizeof *filed + most * sizeof(struct launch));
    if (launches)
        g_array_sort(launches, compare_shapes);
    for (size_t i = 0; i < most; i++) {
        const struct launch *launch = &g_array_index(launches, struct launch, i);
        filed->runs.total_ns += launch->total_ns;
        if (count && compare_shapes(&filed->launches[count - 1], launch) == 0) {
            filed->launches[count - 1].count += launch->count;
            filed->launches[count - 1].total_ns += launch->total_ns;
        } else {
            filed->launches[count++] = *launch;
        }
    }
    launches_sort_by_cost(filed->launches, count);
    filed->runs.launches = filed->launches;
    filed->runs.launch_count = count;
    filed->runs.time_share = (double)filed->runs.total_ns / (double)MAX(profile->total_ns, 1);
    if (gathered) {
        void *codes =
            g_memdup2(gathered->codes->data, gathered->codes->len * sizeof(struct timed_code));
        g_ptr_array_add(profile->owned, codes);
        filed->runs.codes = codes;
        filed->runs.code_count = gathered->codes->len;
        filed->runs.timing = gathered->timing;
    }
    g_ptr_array_add(profile->owned, filed);
    g_hash_table_insert(profile->runs, g_strdup(place), filed);
}

/* `place` is set to the table's own copy. */
static const struct kernel_runs *look_up(const struct profile *profile, const struct record *kernel,
                                         const char **place)
{
    void *runs = NULL;
    if (!profile || !kernel || !kernel->name)
        return NULL;
    if (g_hash_table_lookup_extended(profile->runs, kernel->name->key, (void **)place, &runs))
        return runs;
    g_autofree char *own = runs_own_place(kernel);
    if (own)
        g_hash_table_lookup_extended(profile->runs, own, (void **)place, &runs);
    return runs;
}

const struct kernel_runs *profile_find(const struct profile *profile, const struct record *kernel)
{
    const struct kernel_runs *runs = look_up(profile, kernel, NULL);
    return runs && runs->launch_count ? runs : NULL;
}

bool profile_is_unsure(const struct profile *profile, const struct record *kernel)
{
    const struct kernel_runs *runs = look_up(profile, kernel, NULL);
    return runs && !runs->launch_count;
}

/* What a place inherits. Several kernels may have become one. */
struct inheritance {
    const struct kernel_runs *runs;
    bool unsure;
};

static void inherit(GHashTable *heirs, char *place, const struct kernel_runs *runs, bool doubtful)
{
    struct inheritance *known = g_hash_table_lookup(heirs, place);
    struct inheritance added = {runs,
                                doubtful || (known && (known->unsure || known->runs != runs))};
    g_hash_table_insert(heirs, place, g_memdup2(&added, sizeof added));
}

void profile_follow(struct profile *profile, const struct succession *successions, size_t count)
{
    /* All is looked up before anything moves, as a lambda may take another's former name. */
    g_autoptr(GHashTable) heirs = hash_table_of_text(g_free, g_free);
    g_autoptr(GHashTable) vacated = hash_table_of_text(g_free, NULL);
    for (const struct succession *each = successions; each < successions + count; each++) {
        const char *from;
        const struct kernel_runs *runs = look_up(profile, each->before, &from);
        if (!runs || !each->after->name)
            continue;
        char *to = g_str_equal(from, each->before->name->key) ? NULL : runs_own_place(each->after);
        to = to ? to : g_strdup(each->after->name->key);
        bool moves = !g_str_equal(from, to);
        if (moves)
            g_hash_table_add(vacated, g_strdup(from));
        inherit(heirs, to, runs, moves && each->doubtful);
    }
    /* A name that nothing else has taken stays, for the earlier record of a pair. */
    for (const struct succession *each = successions; each < successions + count; each++)
        if (each->after->name && g_hash_table_contains(vacated, each->after->name->key))
            g_hash_table_remove(profile->runs, each->after->name->key);

    GHashTableIter places;
    g_hash_table_iter_init(&places, heirs);
    const char *place;
    for (struct inheritance *heir;
         g_hash_table_iter_next(&places, (void **)&place, (void **)&heir);)
        if (heir->unsure)
            runs_put(profile, place, NULL);
        else
            g_hash_table_insert(profile->runs, g_strdup(place), (void *)heir->runs);
}

bool kernel_runs_time_change(const struct kernel_runs *before, const struct kernel_runs *after,
                             struct time_change *change)
{
    if (!before || !after)
        return false;
    size_t count = before->launch_count;
    g_autofree struct launch *earlier = g_memdup2(before->launches, count * sizeof *earlier);
    qsort(earlier, count, sizeof *earlier, compare_shapes);
    double before_ns = 0, after_ns = 0;
    int64_t before_count = 0, after_count = 0;
    for (const struct launch *now = after->launches; now < after->launches + after->launch_count;
         now++) {
        const struct launch *was = bsearch(now, earlier, count, sizeof *earlier, compare_shapes);
        if (!was || !was->total_ns || !now->total_ns)
            continue;
        before_ns += (double)was->total_ns / (double)was->count * (double)now->count;
        after_ns += (double)now->total_ns;
        before_count += was->count;
        after_count += now->count;
    }
    if (after_count)
        *change =
            (struct time_change){before_ns / (double)after_count, after_ns / (double)after_count,
                                 MIN(before_count, after_count)};
    return after_count > 0;
}
