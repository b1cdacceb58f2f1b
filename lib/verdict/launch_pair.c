#include "lib/verdict/launch_pair.h"

#include "lib/verdict/profile_doubt.h"

#include <string.h>

/* What one input does not state is taken to be unchanged. */
static void borrow_unknowns(struct record *record, const struct record *other, bool size_is_given)
{
    static const enum metric borrowed[] = {METRIC_BARRIERS, METRIC_DYNAMIC_SMEM,
                                           METRIC_REQUIRED_THREADS};
    for (size_t i = 0; i < G_N_ELEMENTS(borrowed); i++)
        if (record->metrics[borrowed[i]] == UNKNOWN)
            record->metrics[borrowed[i]] = other->metrics[borrowed[i]];
    /* Launch bounds that an object no longer has are gone, but still the only clue to the block
     * size where none is given. */
    if (record->metrics[METRIC_MAX_THREADS] == UNKNOWN && !(record->object_read && size_is_given))
        record->metrics[METRIC_MAX_THREADS] = other->metrics[METRIC_MAX_THREADS];
}

/* More shapes than this are rarely launched, and comparing each with each must stay cheap. */
#define SHAPES_COMPARED_MAX 200

static bool occupy_alike(const struct launch *left, const struct launch *right)
{
    return left->block_size == right->block_size &&
           (left->dynamic_smem == right->dynamic_smem || left->dynamic_smem == UNKNOWN ||
            right->dynamic_smem == UNKNOWN);
}

static bool has_alike(const struct kernel_runs *runs, const struct launch *launch)
{
    for (size_t i = 0; i < MIN(runs->launch_count, SHAPES_COMPARED_MAX); i++)
        if (occupy_alike(&runs->launches[i], launch))
            return true;
    return false;
}

/* The earlier build's launch whose place `launch` took: of those that are gone, the most alike, and
 * then the costliest. A launch that only joins the others replaces none, and is its own. */
static const struct launch *find_replaced(const struct kernel_runs *earlier,
                                          const struct kernel_runs *later,
                                          const struct launch *launch)
{
    const struct launch *replaced = launch;
    if (!launch || earlier == later || earlier->launch_count > SHAPES_COMPARED_MAX ||
        has_alike(earlier, launch))
        return replaced;
    int best = -1;
    for (size_t i = 0; i < earlier->launch_count; i++) {
        const struct launch *was = &earlier->launches[i];
        int likeness =
            2 * (was->grid_blocks == launch->grid_blocks) + (was->block_size == launch->block_size);
        if (likeness > best && !has_alike(later, was)) {
            best = likeness;
            replaced = was;
        }
    }
    return replaced;
}

bool launches_differ(const struct assessor *assessor, const struct match *match)
{
    const struct kernel_runs *later = assessor_runs(assessor, match->after),
                             *earlier = assessor_earlier_runs(assessor, match->before, later);
    for (size_t i = 0; earlier != later && i < later->launch_count; i++)
        if (find_replaced(earlier, later, &later->launches[i]) != &later->launches[i])
            return true;
    return false;
}

struct launch_pair launch_pair_make(const struct kernel_check *check, const struct launch *recorded)
{
    const struct assessor *assessor = check->assessor;
    const struct settings *settings = &check->settings;
    struct record before = check->before ? *check->before : *check->after, after = *check->after;
    bool size_is_given = assessor_launch(assessor, &after, settings, recorded).block_size_source <
                         BLOCK_SIZE_LAUNCH_BOUNDS;
    borrow_unknowns(&before, &after, size_is_given);
    borrow_unknowns(&after, &before, size_is_given);
    struct assessment launch = assessor_launch(assessor, &after, settings, recorded);
    const struct launch *earlier = find_replaced(
        assessor_earlier_runs(assessor, check->before, check->runs), check->runs, recorded);
    struct launch_pair pair = {.source = launch.block_size_source,
                               .before =
                                   assessor_launch(assessor, &before, settings, earlier).input,
                               .after = launch.input};
    /* With another block size, the grid would be another too. */
    if (recorded && recorded->block_size == pair.after.block_size &&
        earlier->block_size == pair.before.block_size)
        pair.grid_blocks = recorded->grid_blocks;
    return pair;
}

/* Of the first record, or of the other where that does not state it. */
static int32_t stated_figure(const struct record *record, const struct record *other,
                             enum metric metric)
{
    return record->metrics[metric] != UNKNOWN ? record->metrics[metric] : other->metrics[metric];
}

struct launch_pair launch_pair_at_own_size(const struct kernel_check *check,
                                           struct launch_pair pair)
{
    bool is_required =
        stated_figure(check->after, check->before, METRIC_REQUIRED_THREADS) != UNKNOWN;
    enum metric metric = is_required ? METRIC_REQUIRED_THREADS : METRIC_MAX_THREADS;
    int32_t size = stated_figure(check->after, check->before, metric);
    pair.source = is_required       ? BLOCK_SIZE_REQUIRED
                  : size != UNKNOWN ? BLOCK_SIZE_LAUNCH_BOUNDS
                                    : BLOCK_SIZE_BEST;
    pair.refused_size = pair.after.block_size != size ? pair.after.block_size : 0;
    pair.before.block_size = stated_figure(check->before, check->after, metric);
    pair.after.block_size = size;
    pair.grid_blocks = 0;
    return pair;
}

struct launch_pair launch_pair_at_own_smem(const struct kernel_check *check,
                                           struct launch_pair pair)
{
    pair.before.dynamic_smem = stated_figure(check->before, check->after, METRIC_DYNAMIC_SMEM);
    pair.after.dynamic_smem = stated_figure(check->after, check->before, METRIC_DYNAMIC_SMEM);
    pair.grid_blocks = 0;
    return pair;
}

static void add_shape(GArray *pairs, struct launch_pair pair)
{
    for (size_t i = 0; i < pairs->len; i++) {
        struct launch_pair *known = &g_array_index(pairs, struct launch_pair, i);
        if (memcmp(&known->after, &pair.after, sizeof pair.after) != 0)
            continue;
        known->grid_blocks = known->grid_blocks > 0 && pair.grid_blocks > 0
                                 ? MAX(known->grid_blocks, pair.grid_blocks)
                                 : 0;
        return;
    }
    g_array_append_val(pairs, pair);
}

static bool is_unchanged(const struct launch_pair *pair)
{
    return memcmp(&pair->before, &pair->after, sizeof pair->after) == 0;
}

/* The first pair stands for all in deciding whether anything changed. */
static void put_a_change_first(GArray *pairs)
{
    struct launch_pair *first = &g_array_index(pairs, struct launch_pair, 0);
    for (guint i = 1; i < pairs->len && is_unchanged(first); i++) {
        struct launch_pair other = first[i];
        if (!is_unchanged(&other)) {
            first[i] = *first;
            *first = other;
        }
    }
}

GArray *launch_pairs_list(const struct kernel_check *check)
{
    GArray *pairs = g_array_new(false, false, sizeof(struct launch_pair));
    bool is_in_doubt = check->runs && profile_doubt(check);
    for (size_t i = 0; check->runs && i < check->runs->launch_count; i++) {
        const struct launch *launch = &check->runs->launches[i];
        struct launch_pair pair = launch_pair_make(check, launch);
        if (is_in_doubt)
            pair.grid_blocks = 0;
        if (!is_in_doubt || !launch_is_foreign(check, launch))
            add_shape(pairs, pair);
    }
    if (!check->runs || is_in_doubt)
        add_shape(pairs, launch_pair_make(check, NULL));
    put_a_change_first(pairs);
    return pairs;
}

static void append_change(GString *out, int32_t before, int32_t after, const char *unit)
{
    if (before != after && before != UNKNOWN && after != UNKNOWN)
        g_string_append_printf(out, "%s%d -> %d %s", out->len ? ", " : "", before, after, unit);
}

GString *launch_pair_describe_change(const struct launch_pair *pair)
{
    const struct occupancy_input *before = &pair->before, *after = &pair->after;
    GString *out = g_string_new(NULL);
    append_change(out, before->registers, after->registers, "registers");
    append_change(out, before->static_smem, after->static_smem, "bytes of smem");
    append_change(out, before->dynamic_smem, after->dynamic_smem, "bytes of dynamic smem");
    append_change(out, before->barriers, after->barriers, "barriers");
    append_change(out, before->max_threads, after->max_threads, "threads of launch bounds");
    if (pair->source == BLOCK_SIZE_REQUIRED || pair->source == BLOCK_SIZE_PROFILE)
        append_change(out, before->block_size, after->block_size, "threads");
    if (out->len == 0)
        g_string_printf(out, "%d registers, %d bytes of smem", after->registers,
                        after->static_smem);
    if (before->max_threads == UNKNOWN && after->max_threads != UNKNOWN)
        g_string_append_printf(out, ", launch bounds of %d threads", after->max_threads);
    return out;
}

void launch_pair_append_shape(GString *out, const struct launch_pair *pair)
{
    static const char *const sources[] = {[BLOCK_SIZE_FLAG] = "as asked",
                                          [BLOCK_SIZE_REQUIRED] = "as compiled",
                                          [BLOCK_SIZE_POLICY] = "from the policy",
                                          [BLOCK_SIZE_PROFILE] = "from the profile",
                                          [BLOCK_SIZE_LAUNCH_BOUNDS] = "from launch bounds"};
    if (pair->source == BLOCK_SIZE_BEST)
        g_string_append(out, " (best block size");
    else
        g_string_append_printf(out, " (%d threads, %s", pair->after.block_size,
                               sources[pair->source]);
    if (pair->refused_size)
        g_string_append_printf(out, ", in place of an impossible %d", pair->refused_size);
    if (pair->after.dynamic_smem > 0 && pair->after.dynamic_smem == pair->before.dynamic_smem)
        g_string_append_printf(out, "; %d bytes of dynamic smem", pair->after.dynamic_smem);
    g_string_append_c(out, ')');
}
