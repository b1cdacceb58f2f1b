/* The rules that need a GPU. */
#include "lib/verdict/kernel_rules.h"

#include <math.h>
#include <string.h>

#define LAUNCH_COST 1000

/* One launch shape on one GPU, before and after. */
struct launch_pair {
    const struct kernel_check *check;
    const struct gpu *gpu;
    enum block_size_source source;
    struct occupancy_input before;
    struct occupancy_input after;
};

static int percent(const struct occupancy *occupancy)
{
    return (int)round(occupancy->fraction * 100);
}

static int32_t parts_of_full(const struct occupancy *occupancy)
{
    return (int32_t)(occupancy->fraction * OCCUPANCY_FULL + 1e-6);
}

static const struct occupancy *compute(const struct launch_pair *pair, struct occupancy_input input)
{
    return assessor_occupancy(pair->check->assessor, pair->gpu, &input);
}

static void append_change(GString *out, int32_t before, int32_t after, const char *unit)
{
    if (before != after && before != UNKNOWN && after != UNKNOWN)
        g_string_append_printf(out, "%s%d -> %d %s", out->len ? ", " : "", before, after, unit);
}

static GString *describe_cause(const struct launch_pair *pair)
{
    const struct occupancy_input *before = &pair->before, *after = &pair->after;
    GString *out = g_string_new(NULL);
    append_change(out, before->registers, after->registers, "registers");
    append_change(out, before->static_smem, after->static_smem, "bytes of smem");
    append_change(out, before->barriers, after->barriers, "barriers");
    append_change(out, before->max_threads, after->max_threads, "threads of launch bounds");
    if (out->len == 0)
        g_string_printf(out, "%d registers, %d bytes of smem", after->registers,
                        after->static_smem);
    if (before->max_threads == UNKNOWN && after->max_threads != UNKNOWN)
        g_string_append_printf(out, ", launch bounds of %d threads", after->max_threads);
    return out;
}

/* The least that would win something back. */
static void append_remedy(GString *out, const struct launch_pair *pair, const struct occupancy *now)
{
    struct occupancy_input input = pair->after;
    int32_t registers = occupancy_most_registers(pair->gpu, &input, now->warps_per_sm + 1);
    int32_t dynamic_smem = MAX(input.dynamic_smem, 0);
    bool registers_grew = input.registers > pair->before.registers;
    bool smem_grew = input.static_smem > pair->before.static_smem;
    if (registers != UNKNOWN && (registers_grew || !smem_grew)) {
        input.registers = registers;
        g_string_append_printf(out, "; %d%s", registers,
                               registers_grew && !smem_grew ? "" : " registers");
    } else {
        int32_t smem = occupancy_most_smem(pair->gpu, &input, now->warps_per_sm + 1);
        if (smem < dynamic_smem)
            return;
        input.static_smem = smem - dynamic_smem;
        g_string_append_printf(out, "; %d bytes of smem", input.static_smem);
    }
    g_string_append_printf(out, " would keep %d%%", percent(compute(pair, input)));
}

static void append_shape(GString *out, const struct launch_pair *pair)
{
    static const char *const sources[] = {"as asked", "from the policy", "from launch bounds"};
    if (pair->source == BLOCK_SIZE_BEST)
        g_string_append(out, " (best block size");
    else
        g_string_append_printf(out, " (%d threads, %s", pair->after.block_size,
                               sources[pair->source]);
    if (pair->after.dynamic_smem > 0)
        g_string_append_printf(out, "; %d bytes of dynamic smem", pair->after.dynamic_smem);
    g_string_append_c(out, ')');
}

static void report_no_launch(const struct launch_pair *pair, const struct occupancy *now)
{
    const struct kernel_check *check = pair->check;
    GString *message = describe_cause(pair);
    g_string_append_printf(message, ": %s launch on %s", check->before ? "can no longer" : "cannot",
                           pair->gpu->name);
    append_remedy(message, pair, now);
    append_shape(message, pair);

    /* A block size given for all kernels says little about a new one. */
    int32_t general = assessor_policy(check->assessor)->defaults.block_size;
    bool assumed = pair->source == BLOCK_SIZE_FLAG ||
                   (pair->source == BLOCK_SIZE_POLICY && pair->after.block_size == general);
    struct occupancy_input any_size = pair->after;
    any_size.block_size = UNKNOWN;
    enum verdict severity = check->settings.severities[RULE_LAUNCH];
    if (!check->before && assumed && compute(pair, any_size)->blocks_per_sm > 0)
        severity = MIN(severity, VERDICT_WARN);
    check_add(check, RULE_LAUNCH, severity, message, METRIC_OCCUPANCY, 0, LAUNCH_COST);
}

static void report_fall(const struct launch_pair *pair, const struct occupancy *was,
                        const struct occupancy *now)
{
    GString *message = describe_cause(pair);
    g_string_append_printf(message, ": occupancy %d%% -> %d%% on %s", percent(was), percent(now),
                           pair->gpu->name);
    append_remedy(message, pair, now);
    append_shape(message, pair);
    enum verdict severity = check_severity(pair->check, RULE_OCCUPANCY, METRIC_OCCUPANCY,
                                           parts_of_full(was) - parts_of_full(now));
    check_add(pair->check, RULE_OCCUPANCY, severity, message, METRIC_OCCUPANCY, parts_of_full(now),
              100 * (1 - now->fraction / was->fraction));
}

/* With no block size known, the best attainable can stand while the usual sizes lose. */
static void judge_usual_sizes(struct launch_pair pair, const struct occupancy *best)
{
    static const int sizes[] = {128, 256, 512, 1024};
    const size_t size_count = G_N_ELEMENTS(sizes);
    g_autoptr(GString) falls = g_string_new(NULL);
    size_t count = 0;
    int32_t least_fall = OCCUPANCY_FULL;
    double cost = 0;
    for (size_t i = 0; i < size_count; i++) {
        pair.before.block_size = pair.after.block_size = sizes[i];
        const struct occupancy *was = compute(&pair, pair.before);
        const struct occupancy *now = compute(&pair, pair.after);
        if (now->warps_per_sm >= was->warps_per_sm)
            continue;
        g_string_append_printf(falls, "%s%d%% -> %d%% at %d threads", count++ ? ", " : "",
                               percent(was), percent(now), sizes[i]);
        least_fall = MIN(least_fall, parts_of_full(was) - parts_of_full(now));
        cost += 100 * (1 - now->fraction / was->fraction) / size_count;
    }
    if (count == 0)
        return;
    GString *message = describe_cause(&pair);
    g_string_append_printf(message,
                           ": occupancy %s on %s (block size unknown; the best gives %d%%)",
                           falls->str, pair.gpu->name, percent(best));
    enum verdict severity = check_severity(pair.check, RULE_OCCUPANCY, METRIC_OCCUPANCY,
                                           count == size_count ? least_fall : -1);
    check_add(pair.check, RULE_OCCUPANCY, severity, message, METRIC_OCCUPANCY, parts_of_full(best),
              cost);
}

/* False if occupancy cannot be computed. */
static bool judge_on_gpu(const struct launch_pair *pair)
{
    const struct occupancy *was = compute(pair, pair->before);
    const struct occupancy *now = compute(pair, pair->after);
    if (!was || !now)
        return false;
    if (now->blocks_per_sm == 0 && (was->blocks_per_sm > 0 || !pair->check->before))
        report_no_launch(pair, now);
    else if (now->warps_per_sm < was->warps_per_sm)
        report_fall(pair, was, now);
    else if (pair->source == BLOCK_SIZE_BEST && pair->check->before)
        judge_usual_sizes(*pair, now);
    return true;
}

static void report_unknown_gpu(const struct launch_pair *pair)
{
    const struct kernel_check *check = pair->check;
    GString *message = describe_cause(pair);
    if (check->after->arch)
        g_string_append_printf(message, ": occupancy on %s is unknown to this build of ptxtrack",
                               check->after->arch);
    else
        g_string_append(message, ": the log names no architecture, so occupancy is unknown; name a "
                                 "GPU with --gpu or in the policy");
    check_add(check, RULE_UNKNOWN_GPU, check->settings.severities[RULE_UNKNOWN_GPU], message,
              METRIC_COUNT, 0, 0);
}

/* What one input does not state is taken to be unchanged. */
static void borrow_unknowns(struct record *record, const struct record *other, bool size_is_given)
{
    if (record->metrics[METRIC_BARRIERS] == UNKNOWN)
        record->metrics[METRIC_BARRIERS] = other->metrics[METRIC_BARRIERS];
    /* Launch bounds that an object no longer has are gone, but still the only clue to the block
     * size where none is given. */
    if (record->metrics[METRIC_MAX_THREADS] == UNKNOWN && !(record->object_read && size_is_given))
        record->metrics[METRIC_MAX_THREADS] = other->metrics[METRIC_MAX_THREADS];
}

static struct launch_pair launch_pair_make(const struct kernel_check *check,
                                           const struct record *earlier)
{
    struct record before = *earlier, after = *check->after;
    bool size_is_given =
        assessor_launch(check->assessor, &after, &check->settings).block_size_source <
        BLOCK_SIZE_LAUNCH_BOUNDS;
    borrow_unknowns(&before, &after, size_is_given);
    borrow_unknowns(&after, &before, size_is_given);
    struct assessment launch = assessor_launch(check->assessor, &after, &check->settings);
    return (struct launch_pair){
        .check = check,
        .source = launch.block_size_source,
        .before = assessor_launch(check->assessor, &before, &check->settings).input,
        .after = launch.input};
}

static bool has_occupancy(const struct record *record)
{
    return record->kind == RECORD_KERNEL && record->metrics[METRIC_REGISTERS] != UNKNOWN;
}

void judge_occupancy(const struct kernel_check *check)
{
    const struct record *before = check->before ? check->before : check->after;
    if (!has_occupancy(before) || !has_occupancy(check->after))
        return;
    struct launch_pair pair = launch_pair_make(check, before);
    if (check->before && memcmp(&pair.before, &pair.after, sizeof pair.after) == 0)
        return;

    const struct gpu *gpus[POLICY_TARGETS_MAX];
    size_t count = assessor_gpus(check->assessor, check->after->arch ? check->after : before, gpus);
    bool judged = count > 0;
    for (size_t i = 0; i < count; i++) {
        pair.gpu = gpus[i];
        judged &= judge_on_gpu(&pair);
    }
    bool grew = pair.after.registers > pair.before.registers ||
                pair.after.static_smem > pair.before.static_smem ||
                pair.after.barriers > pair.before.barriers;
    if (!judged && grew)
        report_unknown_gpu(&pair);
}

void judge_occupancy_budget(const struct kernel_check *check)
{
    if (!has_occupancy(check->after))
        return;
    struct launch_pair pair = launch_pair_make(check, check->after);
    int32_t budget = check->settings.limits[METRIC_OCCUPANCY];
    const struct gpu *gpus[POLICY_TARGETS_MAX];
    size_t count = assessor_gpus(check->assessor, check->after, gpus);
    bool judged = count > 0;
    for (size_t i = 0; i < count; i++) {
        pair.gpu = gpus[i];
        const struct occupancy *now = compute(&pair, pair.after);
        judged &= now != NULL;
        if (!now || parts_of_full(now) >= budget)
            continue;
        GString *message = describe_cause(&pair);
        g_string_append(message, ": occupancy ");
        metric_append(message, METRIC_OCCUPANCY, parts_of_full(now));
        g_string_append_printf(message, " on %s is under the budget of ", gpus[i]->name);
        metric_append(message, METRIC_OCCUPANCY, budget);
        append_shape(message, &pair);
        check_add(check, RULE_BUDGET, check->settings.severities[RULE_BUDGET], message,
                  METRIC_OCCUPANCY, parts_of_full(now),
                  100 * (1 - (double)parts_of_full(now) / budget));
    }
    for (size_t i = 0; i < check->findings->len; i++)
        judged |= finding_is_of(finding_at(check->findings, i), RULE_UNKNOWN_GPU);
    if (!judged)
        report_unknown_gpu(&pair);
}
