/* The rules that need a GPU. */
#include "lib/verdict/launch_pair.h"
#include "lib/verdict/remedy.h"

#include <math.h>
#include <string.h>

#define LAUNCH_COST 1000
/* No SM since sm_12 holds fewer, so fewer than this is a loss on any GPU to come. */
#define WARPS_OF_SMALLEST_SM 32

static const int usual_block_sizes[] = {128, 256, 512, 1024};

/* Everywhere that one kernel is launched. */
struct launches {
    const struct kernel_check *check;
    const struct gpu *gpus[POLICY_TARGETS_MAX];
    size_t gpu_count;
    bool is_estimate;     /* the GPU stands in for an architecture that is not known */
    const GArray *shapes; /* struct launch_pair */
};

static int percent(const struct occupancy *occupancy)
{
    return (int)round(occupancy->fraction * 100);
}

static int32_t parts_of_full(const struct occupancy *occupancy)
{
    return (int32_t)(occupancy->fraction * OCCUPANCY_FULL + 1e-6);
}

static const struct occupancy *compute(const struct launches *launches, const struct gpu *gpu,
                                       struct occupancy_input input)
{
    return assessor_occupancy(launches->check->assessor, gpu, &input);
}

static struct launch_pair pair_at(const struct launches *launches, size_t shape,
                                  const struct gpu *gpu)
{
    struct launch_pair pair = g_array_index(launches->shapes, struct launch_pair, shape);
    pair.gpu = gpu;
    return pair;
}

static struct launch_pair with_block_size(struct launch_pair pair, int threads)
{
    pair.before.block_size = pair.after.block_size = threads;
    return pair;
}

/* A block size given for all kernels says little about any one of them. */
static bool size_is_for_all(const struct kernel_check *check, const struct launch_pair *pair)
{
    int32_t general = assessor_policy(check->assessor)->defaults.block_size;
    return pair->source == BLOCK_SIZE_FLAG ||
           (pair->source == BLOCK_SIZE_POLICY && pair->after.block_size == general &&
            !check->settings.block_size_argument);
}

/* Occupancy cannot fall from nothing. That is right where a change has mended the launch, but not
 * where neither build can have it, or the earlier one's bounds show that it never did. */
static bool hides_any_fall(const struct launches *launches, const struct launch_pair *pair)
{
    const struct occupancy *was = compute(launches, pair->gpu, pair->before);
    return launches->check->before && was->blocks_per_sm == 0 &&
           (compute(launches, pair->gpu, pair->after)->blocks_per_sm == 0 ||
            ((was->limiters & LIMITER_LAUNCH_BOUNDS) && size_is_for_all(launches->check, pair)));
}

/* The launch at which two builds are compared: the given one, with as little as possible replaced
 * by what the kernel itself states. */
static struct launch_pair possible_pair_at(const struct launches *launches, size_t shape,
                                           const struct gpu *gpu)
{
    const struct kernel_check *check = launches->check;
    struct launch_pair given = pair_at(launches, shape, gpu);
    if (!hides_any_fall(launches, &given))
        return given;
    struct launch_pair resized = launch_pair_at_own_size(check, given);
    const struct launch_pair others[] = {resized, launch_pair_at_own_smem(check, given),
                                         launch_pair_at_own_smem(check, resized)};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (!hides_any_fall(launches, &others[i]))
            return others[i];
    return given;
}

static void add_goal(GArray *goals, const struct launches *launches, const struct launch_pair *pair,
                     int least_warps)
{
    int warps =
        launches->check->before ? compute(launches, pair->gpu, pair->before)->warps_per_sm : 1;
    struct occupancy_goal goal = {pair->gpu, pair->after, MAX(warps, least_warps)};
    if (goal.warps > 0)
        g_array_append_val(goals, goal);
}

/* What the kernel must keep, wherever it is judged, for no occupancy rule to object. */
static GArray *list_goals(const struct launches *launches)
{
    GArray *goals = g_array_new(false, false, sizeof(struct occupancy_goal));
    int32_t budget = MAX(launches->check->settings.limits[METRIC_OCCUPANCY], 0);
    for (size_t g = 0; g < launches->gpu_count; g++) {
        const struct gpu *gpu = launches->gpus[g];
        int budget_warps =
            (budget * (gpu->threads_per_sm / WARP_SIZE) + OCCUPANCY_FULL - 1) / OCCUPANCY_FULL;
        for (size_t s = 0; s < launches->shapes->len; s++) {
            struct launch_pair pair = possible_pair_at(launches, s, gpu);
            add_goal(goals, launches, &pair, budget_warps);
            for (size_t i = 0; pair.source == BLOCK_SIZE_BEST && launches->check->before &&
                               i < G_N_ELEMENTS(usual_block_sizes);
                 i++) {
                struct launch_pair usual = with_block_size(pair, usual_block_sizes[i]);
                add_goal(goals, launches, &usual, 0);
            }
        }
    }
    return goals;
}

static struct remedy demanded_by_policy(const struct kernel_check *check,
                                        const struct launch_pair *pair)
{
    const int32_t *limits = check->settings.limits;
    int32_t threshold = check->settings.thresholds[METRIC_REGISTERS];
    int64_t registers = pair->after.registers;
    if (limits[METRIC_REGISTERS] != UNKNOWN)
        registers = MIN(registers, limits[METRIC_REGISTERS]);
    if (threshold != UNKNOWN)
        registers = MIN(registers, (int64_t)pair->before.registers + MAX(threshold, 1) - 1);
    int32_t smem_limit = limits[METRIC_STATIC_SMEM];
    return (struct remedy){(int32_t)registers, smem_limit == UNKNOWN
                                                   ? 0
                                                   : MAX(pair->after.static_smem - smem_limit, 0)};
}

/* Names figures that pass everywhere, and not only at the launch in hand. */
static void append_remedy(GString *out, const struct launches *launches,
                          const struct launch_pair *pair)
{
    const struct kernel_check *check = launches->check;
    const struct occupancy_input *before = &pair->before, *after = &pair->after;
    int32_t own_dynamic = check->after->metrics[METRIC_DYNAMIC_SMEM];
    bool cuts_dynamic = own_dynamic == after->dynamic_smem && own_dynamic > after->static_smem;
    int32_t smem = cuts_dynamic ? own_dynamic : after->static_smem;
    g_autoptr(GArray) goals = list_goals(launches);
    struct remedy_request request = {
        .assessor = check->assessor,
        .goals = goals,
        .least = demanded_by_policy(check, pair),
        .smem_growth = smem - MAX(cuts_dynamic ? before->dynamic_smem : before->static_smem, 0),
        .smem_cut_max = smem,
        .registers_grew = after->registers > before->registers};
    struct remedy remedy;
    if (!remedy_find(&request, &remedy))
        return;
    bool cuts_registers = remedy.registers < after->registers;
    bool needs_unit = remedy.smem_cut || !request.registers_grew || request.smem_growth > 0;
    g_string_append(out, "; ");
    if (cuts_registers)
        g_string_append_printf(out, "%d%s", remedy.registers, needs_unit ? " registers" : "");
    if (remedy.smem_cut)
        g_string_append_printf(out, "%s%d bytes of %ssmem", cuts_registers ? " and " : "",
                               smem - remedy.smem_cut, cuts_dynamic ? "dynamic " : "");
    g_string_append_printf(out, " would keep %d%%",
                           percent(compute(launches, pair->gpu, remedy_apply(remedy, *after))));
}

/* Adds the finding, which only warns if it rests on limits that a new architecture may not have. */
static struct finding *report(const struct launches *launches, enum rule rule,
                              enum verdict severity, GString *message, const struct occupancy *now,
                              double cost)
{
    const struct kernel_check *check = launches->check;
    struct finding *finding =
        check_add(check, rule, severity, message, METRIC_OCCUPANCY, parts_of_full(now), cost);
    if (!launches->is_estimate)
        return finding;
    if (!(now->limiters & LIMITER_REGISTERS) || now->warps_per_sm >= WARPS_OF_SMALLEST_SM)
        finding->severity = MIN(finding->severity, VERDICT_WARN);
    finding_remark(finding, "an estimate, as this ptxtrack does not know %s", check->after->arch);
    return finding;
}

static void report_no_launch(const struct launches *launches, const struct launch_pair *pair)
{
    const struct kernel_check *check = launches->check;
    const struct occupancy *now = compute(launches, pair->gpu, pair->after);
    GString *message = launch_pair_describe_change(pair);
    g_string_append_printf(message, ": %s launch on %s", check->before ? "can no longer" : "cannot",
                           pair->gpu->name);
    append_remedy(message, launches, pair);
    launch_pair_append_shape(message, pair);

    enum verdict severity = check->settings.severities[RULE_LAUNCH];
    if (!check->before && size_is_for_all(check, pair) &&
        compute(launches, pair->gpu, with_block_size(*pair, UNKNOWN).after)->blocks_per_sm > 0)
        severity = MIN(severity, VERDICT_WARN);
    struct finding *finding = report(launches, RULE_LAUNCH, severity, message, now, LAUNCH_COST);
    if (pair->source == BLOCK_SIZE_PROFILE && (now->limiters & LIMITER_LAUNCH_BOUNDS) &&
        assessor_profile(check->assessor)->builds_behind > 0)
        finding_soften(finding, "the launch may have changed too since the profile was taken");
}

static struct finding *report_fall(const struct launches *launches, const struct launch_pair *pair)
{
    const struct occupancy *was = compute(launches, pair->gpu, pair->before);
    const struct occupancy *now = compute(launches, pair->gpu, pair->after);
    GString *message = launch_pair_describe_change(pair);
    g_string_append_printf(message, ": occupancy %d%% -> %d%% on %s", percent(was), percent(now),
                           pair->gpu->name);
    append_remedy(message, launches, pair);
    launch_pair_append_shape(message, pair);
    enum verdict severity = check_severity(launches->check, RULE_OCCUPANCY, METRIC_OCCUPANCY,
                                           parts_of_full(was) - parts_of_full(now));
    return report(launches, RULE_OCCUPANCY, severity, message, now,
                  100 * (1 - now->fraction / was->fraction));
}

/* With no block size known, the best attainable can stand while the usual sizes lose. */
static void judge_usual_sizes(const struct launches *launches, const struct launch_pair *pair)
{
    const size_t size_count = G_N_ELEMENTS(usual_block_sizes);
    g_autoptr(GString) falls = g_string_new(NULL);
    size_t count = 0;
    int32_t least_fall = OCCUPANCY_FULL;
    double cost = 0;
    for (size_t i = 0; i < size_count; i++) {
        struct launch_pair usual = with_block_size(*pair, usual_block_sizes[i]);
        const struct occupancy *was = compute(launches, pair->gpu, usual.before);
        const struct occupancy *now = compute(launches, pair->gpu, usual.after);
        if (now->warps_per_sm >= was->warps_per_sm)
            continue;
        g_string_append_printf(falls, "%s%d%% -> %d%% at %d threads", count++ ? ", " : "",
                               percent(was), percent(now), usual_block_sizes[i]);
        least_fall = MIN(least_fall, parts_of_full(was) - parts_of_full(now));
        cost += 100 * (1 - now->fraction / was->fraction) / size_count;
    }
    if (count == 0)
        return;
    const struct occupancy *best = compute(launches, pair->gpu, pair->after);
    GString *message = launch_pair_describe_change(pair);
    g_string_append_printf(message,
                           ": occupancy %s on %s (block size unknown; the best gives %d%%)",
                           falls->str, pair->gpu->name, percent(best));
    enum verdict severity = check_severity(launches->check, RULE_OCCUPANCY, METRIC_OCCUPANCY,
                                           count == size_count ? least_fall : -1);
    report(launches, RULE_OCCUPANCY, severity, message, best, cost);
}

static int count_sms(const struct launches *launches, const struct gpu *gpu)
{
    const struct profile *profile = assessor_profile(launches->check->assessor);
    const struct gpu *profiled = profile->gpu ? gpu_find(profile->gpu, NULL) : NULL;
    bool is_model = !g_str_equal(gpu->name, gpu->arch);
    bool is_profiled =
        is_model && profiled ? profiled == gpu : !profile->arch || profile->arch == gpu->number;
    return is_profiled && profile->sm_count ? profile->sm_count : gpu_fewest_sms(gpu);
}

/* Whether all of the grid's blocks still run at once, so that room for more would go unused. */
static bool grid_is_resident(const struct launches *launches, const struct launch_pair *pair)
{
    return pair->grid_blocks > 0 &&
           pair->grid_blocks <= (int64_t)compute(launches, pair->gpu, pair->after)->blocks_per_sm *
                                    count_sms(launches, pair->gpu);
}

/* Shapes that differ only in dynamic shared memory often come to the same. */
static bool is_reported(const struct launches *launches, const GArray *reported,
                        const struct launch_pair *pair)
{
    int blocks = compute(launches, pair->gpu, pair->after)->blocks_per_sm;
    int earlier_blocks = compute(launches, pair->gpu, pair->before)->blocks_per_sm;
    for (size_t i = 0; i < reported->len; i++) {
        const struct launch_pair *other = &g_array_index(reported, struct launch_pair, i);
        if (other->after.block_size == pair->after.block_size &&
            compute(launches, pair->gpu, other->after)->blocks_per_sm == blocks &&
            compute(launches, pair->gpu, other->before)->blocks_per_sm >= earlier_blocks)
            return true;
    }
    return false;
}

static void judge_shapes(const struct launches *launches, const struct gpu *gpu)
{
    const struct kernel_check *check = launches->check;
    g_autoptr(GArray) reported = g_array_new(false, false, sizeof(struct launch_pair));
    struct launch_pair resident = {0};
    for (size_t i = 0; i < launches->shapes->len; i++) {
        struct launch_pair pair = possible_pair_at(launches, i, gpu);
        const struct occupancy *was = compute(launches, gpu, pair.before);
        const struct occupancy *now = compute(launches, gpu, pair.after);
        bool cannot_launch = now->blocks_per_sm == 0 && (was->blocks_per_sm > 0 || !check->before);
        if (!cannot_launch && now->warps_per_sm >= was->warps_per_sm) {
            if (pair.source == BLOCK_SIZE_BEST && check->before)
                judge_usual_sizes(launches, &pair);
        } else if (grid_is_resident(launches, &pair)) {
            resident = resident.gpu ? resident : pair;
        } else if (!is_reported(launches, reported, &pair)) {
            g_array_append_val(reported, pair);
            if (cannot_launch)
                report_no_launch(launches, &pair);
            else
                report_fall(launches, &pair);
        }
    }
    if (reported->len || !resident.gpu)
        return;
    struct finding *finding = report_fall(launches, &resident);
    finding->severity = MIN(finding->severity, VERDICT_WARN);
    finding_remark(
        finding,
        "it costs nothing at the recorded launches: the whole grid, of up to %" G_GINT64_FORMAT
        " blocks, is resident before and after",
        resident.grid_blocks);
}

/* A profile softens a verdict but never silences it: what would be found without one warns. */
static void judge_as_unprofiled(const struct launches *launches, const struct gpu *gpu)
{
    struct kernel_check check = *launches->check;
    check.runs = NULL;
    g_autoptr(GArray) shapes = launch_pairs_list(&check);
    struct launches assumed = *launches;
    assumed.check = &check;
    assumed.shapes = shapes;
    size_t first = check.findings->len;
    judge_shapes(&assumed, gpu);
    struct launch_pair costliest = possible_pair_at(launches, 0, gpu);
    for (size_t i = first; i < check.findings->len; i++) {
        struct finding *finding = finding_at(check.findings, i);
        finding->severity = MIN(finding->severity, VERDICT_WARN);
        finding_remark(
            finding,
            "it costs nothing at the recorded launches: occupancy at %d threads stays %d%%",
            costliest.after.block_size, percent(compute(launches, gpu, costliest.after)));
    }
}

/* That a kernel has a smaller block size than the one for all is usual, and needs no warning. */
static void report_impossible_launch(const struct launches *launches, const struct gpu *gpu)
{
    const struct kernel_check *check = launches->check;
    for (size_t i = 0; i < launches->shapes->len; i++) {
        struct launch_pair given = pair_at(launches, i, gpu);
        if (!hides_any_fall(launches, &given))
            continue;
        struct launch_pair resized = launch_pair_at_own_size(check, given);
        if (size_is_for_all(check, &given) && !hides_any_fall(launches, &resized))
            continue;
        GString *message = g_string_new(NULL);
        g_string_printf(message,
                        "occupancy not judged at a launch that neither build can have on %s",
                        gpu->name);
        launch_pair_append_shape(message, &given);
        check_add(check, RULE_NOT_JUDGED, check->settings.severities[RULE_NOT_JUDGED], message,
                  METRIC_COUNT, 0, 0);
        return;
    }
}

static void report_unknown_gpu(const struct launches *launches)
{
    const struct kernel_check *check = launches->check;
    struct launch_pair pair = pair_at(launches, 0, NULL);
    GString *message = launch_pair_describe_change(&pair);
    if (check->after->arch)
        g_string_append_printf(message, ": occupancy on %s is unknown to this build of ptxtrack",
                               check->after->arch);
    else
        g_string_append(message, ": the log names no architecture, so occupancy is unknown; name a "
                                 "GPU with --gpu or in the policy");
    check_add(check, RULE_UNKNOWN_GPU, check->settings.severities[RULE_UNKNOWN_GPU], message,
              METRIC_COUNT, 0, 0);
}

static bool has_occupancy(const struct record *record)
{
    return record->kind == RECORD_KERNEL && record->metrics[METRIC_REGISTERS] != UNKNOWN;
}

static bool can_compute(const struct launches *launches, const struct gpu *gpu)
{
    for (size_t i = 0; i < launches->shapes->len; i++) {
        struct launch_pair pair = pair_at(launches, i, gpu);
        if (!compute(launches, gpu, pair.before) || !compute(launches, gpu, pair.after))
            return false;
    }
    return true;
}

/* Lists the GPUs for which occupancy can be computed, and returns whether those are all. */
static bool find_gpus(struct launches *launches)
{
    const struct kernel_check *check = launches->check;
    const struct record *record =
        check->after->arch || !check->before ? check->after : check->before;
    size_t count = assessor_gpus(check->assessor, record, launches->gpus);
    const char *earlier_arch = check->before ? check->before->arch : NULL;
    bool are_all = count > 0;
    for (size_t i = 0; i < count; i++) {
        const struct gpu *gpu = launches->gpus[i];
        if (earlier_arch && gpu_arch_identity(earlier_arch) != gpu_arch_identity(record->arch) &&
            !gpu_runs(gpu, earlier_arch))
            continue;
        if (can_compute(launches, gpu))
            launches->gpus[launches->gpu_count++] = gpu;
        else
            are_all = false;
    }
    return are_all;
}

static bool demands_more(const struct launch_pair *pair)
{
    return pair->after.registers > pair->before.registers ||
           pair->after.static_smem > pair->before.static_smem ||
           pair->after.dynamic_smem > pair->before.dynamic_smem ||
           pair->after.barriers > pair->before.barriers;
}

void judge_occupancy(const struct kernel_check *check)
{
    if (!has_occupancy(check->after) || (check->before && !has_occupancy(check->before)))
        return;
    g_autoptr(GArray) shapes = launch_pairs_list(check);
    struct launches launches = {check, .shapes = shapes};
    struct launch_pair first = pair_at(&launches, 0, NULL);
    if (check->before && memcmp(&first.before, &first.after, sizeof first.after) == 0)
        return;

    bool is_unjudged = !find_gpus(&launches) && demands_more(&first);
    if (is_unjudged && launches.gpu_count == 0) {
        launches.gpus[0] = calculator_stand_in(check->after->arch);
        launches.is_estimate = launches.gpus[0] && can_compute(&launches, launches.gpus[0]);
        launches.gpu_count = launches.is_estimate;
    }
    size_t found_before = check->findings->len;
    for (size_t i = 0; i < launches.gpu_count; i++) {
        size_t found = check->findings->len;
        judge_shapes(&launches, launches.gpus[i]);
        if (check->runs && check->before && check->findings->len == found)
            judge_as_unprofiled(&launches, launches.gpus[i]);
        if (!launches.is_estimate)
            report_impossible_launch(&launches, launches.gpus[i]);
    }
    if (is_unjudged && !(launches.is_estimate && check->findings->len > found_before))
        report_unknown_gpu(&launches);
}

/* At the launch with the lowest occupancy. */
static void judge_budget_on_gpu(const struct launches *launches, const struct gpu *gpu)
{
    const struct kernel_check *check = launches->check;
    int32_t budget = check->settings.limits[METRIC_OCCUPANCY], lowest = budget;
    struct launch_pair worst = {0};
    for (size_t i = 0; i < launches->shapes->len; i++) {
        struct launch_pair pair = pair_at(launches, i, gpu);
        int32_t parts = parts_of_full(compute(launches, gpu, pair.after));
        worst = parts < lowest ? pair : worst;
        lowest = MIN(lowest, parts);
    }
    if (!worst.gpu)
        return;
    GString *message = launch_pair_describe_change(&worst);
    g_string_append(message, ": occupancy ");
    metric_append(message, METRIC_OCCUPANCY, lowest);
    g_string_append_printf(message, " on %s is under the budget of ", gpu->name);
    metric_append(message, METRIC_OCCUPANCY, budget);
    launch_pair_append_shape(message, &worst);
    check_add(check, RULE_BUDGET, check->settings.severities[RULE_BUDGET], message,
              METRIC_OCCUPANCY, lowest, 100 * (1 - (double)lowest / budget));
}

void judge_occupancy_budget(const struct kernel_check *check)
{
    if (!has_occupancy(check->after))
        return;
    g_autoptr(GArray) shapes = launch_pairs_list(check);
    struct launches launches = {check, .shapes = shapes};
    bool is_judged = find_gpus(&launches);
    for (size_t i = 0; i < launches.gpu_count; i++)
        judge_budget_on_gpu(&launches, launches.gpus[i]);
    for (size_t i = 0; i < check->findings->len; i++)
        is_judged |= finding_is_of(finding_at(check->findings, i), RULE_UNKNOWN_GPU);
    if (!is_judged)
        report_unknown_gpu(&launches);
}
