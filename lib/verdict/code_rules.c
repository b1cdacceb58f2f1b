/* docs/verdicts.md has each rule's record against timings, from which its severity comes. */
#include "lib/verdict/code_rules.h"

#include "lib/code/instruction.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"
#include "lib/verdict/code_trade.h"

/* Shares of the hot instructions. */
#define LOCAL_GAIN_TO_FAIL 0.05
#define LOCAL_GAIN_TO_EXPLAIN 0.02
#define CALL_SHARE_TO_FAIL 0.005
#define STORE_SHARE_TO_WARN 0.01
#define STORE_SHARE_TO_FAIL 0.03
/* Fewer cost little, whatever their share of a tiny kernel. */
#define LOCAL_ACCESSES_MIN 8
/* A share must multiply by this for its instructions to have entered a loop. One that a new outer
 * loop encloses with all the rest keeps its share. */
#define SHARE_GROWTH_INTO_LOOP 4

#define FP64_BURDEN_TO_FAIL 0.25
#define COST_RATIO_TO_WARN 1.2
#define COST_RATIO_TO_FAIL 1.4
#define SHRUNK_LOOP_RATIO_TO_WARN 1.1
#define SHRUNK_LOOP_RATIO_TO_FAIL 2

/* Only for the order of findings, as in kernel_rules.c: the least, and the most. */
#define FINDING_COST_MIN 10
#define FINDING_COST_MAX 500

enum strength {
    STRENGTH_WEAK, /* a minor finding: timings do not show that it usually costs */
    STRENGTH_FULL,
};

struct code_check {
    const struct kernel_check *check;
    struct code_pair pair;
    const int32_t *before, *after;
    double cost_ratio;
    bool is_explained; /* some finding already gives the cause of a higher cost */
};

static int32_t figure_of(enum rule rule, const int32_t *counts)
{
    static const struct {
        enum rule rule;
        enum code_count count;
    } parts[] = {
        {RULE_LOCAL_TRAFFIC, HOT_LOCAL},
        {RULE_LOOP_CALL, HOT_LOOP_CALLS},
        {RULE_PRINTF, COUNT_PRINTFS},
        {RULE_PRINTF, COUNT_ASSERTS},
        {RULE_FP64, HOT_FP64},
        {RULE_FP64, HOT_FP64_CONVERSIONS},
        {RULE_NARROW_ACCESS, HOT_GLOBAL_ACCESSES},
        {RULE_NARROW_ACCESS, HOT_SHARED_ACCESSES},
        {RULE_READ_ONLY, HOT_GLOBAL_ACCESSES},
        {RULE_TENSOR, HOT_WORK},
        {RULE_ASYNC_COPY, HOT_WORK},
        {RULE_ATOMIC, HOT_ATOMICS},
        {RULE_ATOMIC, HOT_LOOP_SWAPS},
        {RULE_FENCE, HOT_LOOP_FENCES},
        {RULE_LOOP_STORE, HOT_STORE_BYTES},
        {RULE_UNROLL, HOT_WORK},
        {RULE_WORK, HOT_WORK},
    };
    int64_t sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        sum += parts[i].rule == rule ? counts[parts[i].count] : 0;
    return (int32_t)MIN(sum, INT32_MAX);
}

static bool read_counts(const struct record *record, struct code_summary *summary)
{
    bool are_known = code_unpack(record->code, summary);
    for (int count = 0; count < CODE_COUNTS; count++)
        are_known &= summary->counts[count] != UNKNOWN;
    return are_known;
}

int32_t code_rule_figure(enum rule rule, const struct record *record)
{
    struct code_summary summary;
    return read_counts(record, &summary) ? figure_of(rule, summary.counts) : UNKNOWN;
}

enum rule code_rule_of(const struct finding *finding)
{
    enum rule rule = FIRST_CODE_RULE;
    while (rule < RULE_NAMED_COUNT && !finding_is_of(finding, rule))
        rule++;
    return rule;
}

G_GNUC_PRINTF(4, 5)
static void report(struct code_check *code, enum rule rule, enum strength strength,
                   const char *format, ...)
{
    const struct settings *settings = &code->check->settings;
    enum verdict severity = settings->severities[rule];
    if (strength == STRENGTH_WEAK)
        severity = MIN(severity, (enum verdict)settings->minor_severity);
    GString *message = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(message, format, arguments);
    va_end(arguments);
    check_add(code->check, rule, severity, message, METRIC_COUNT, figure_of(rule, code->after),
              CLAMP(100 * (code->cost_ratio - 1), FINDING_COST_MIN, FINDING_COST_MAX));
    code->is_explained |= strength == STRENGTH_FULL && rule_info(rule)->severity == VERDICT_FAIL;
}

static enum strength full_if(bool condition)
{
    return condition ? STRENGTH_FULL : STRENGTH_WEAK;
}

static bool share_multiplies(const struct code_check *code, enum code_count count)
{
    return code_share(code->after, count) >
           SHARE_GROWTH_INTO_LOOP * code_share(code->before, count);
}

/* Whether the spills or local_memory rule speaks for this change. Its settings then decide. */
static bool local_memory_is_judged(const struct kernel_check *check)
{
    struct figures spills = usage_compare(check->before, check->after, METRIC_SPILLS);
    struct figures bytes = usage_compare(check->before, check->after, METRIC_LOCAL_MEMORY);
    int64_t growth = (int64_t)bytes.after - bytes.before;
    return spills.after > spills.before ||
           (growth > 0 && growth >= metric_info(METRIC_LOCAL_MEMORY)->threshold);
}

/* Its arguments go through local memory, on a path that seldom runs but is not known to be cold. */
static bool gains_printf(const struct code_check *code)
{
    return code->after[COUNT_PRINTFS] > code->before[COUNT_PRINTFS];
}

static void judge_local_traffic(struct code_check *code)
{
    double gain = code_share_gain(&code->pair, HOT_LOCAL);
    if (local_memory_is_judged(code->check))
        code->is_explained |= gain >= LOCAL_GAIN_TO_EXPLAIN;
    else if (gain >= LOCAL_GAIN_TO_FAIL && !gains_printf(code) &&
             code->after[HOT_LOCAL] >= LOCAL_ACCESSES_MIN &&
             code->after[HOT_LOCAL] > code->before[HOT_LOCAL] * code_data_scale(&code->pair) * 1.5)
        report(code, RULE_LOCAL_TRAFFIC, STRENGTH_FULL,
               "local memory takes %.0f%% -> %.0f%% of the hot instructions: an array indexed at "
               "run time, or a variable passed by address, has left the registers",
               100 * code_share(code->before, HOT_LOCAL), 100 * code_share(code->after, HOT_LOCAL));
}

static void judge_calls(struct code_check *code)
{
    if (code->after[HOT_LOOP_CALLS] > code->before[HOT_LOOP_CALLS] &&
        share_multiplies(code, HOT_CALLS))
        report(code, RULE_LOOP_CALL,
               full_if(code_share(code->after, HOT_LOOP_CALLS) >= CALL_SHARE_TO_FAIL),
               "a loop now calls a function that is not inlined: look for __noinline__, a function "
               "pointer, or a definition in another file");
    bool has_printf = gains_printf(code);
    code->is_explained |= has_printf;
    bool has_assert = code->after[COUNT_ASSERTS] > 0 && code->before[COUNT_ASSERTS] == 0;
    if (has_printf || has_assert)
        report(code, RULE_PRINTF, STRENGTH_FULL,
               "%s: even if it never runs, it costs registers and holds back optimization%s",
               has_printf ? "a new printf" : "a new assert",
               has_printf ? "" : "; -DNDEBUG removes it");
}

static void judge_fp64(struct code_check *code)
{
    if (figure_of(RULE_FP64, code->before) > 0 || figure_of(RULE_FP64, code->after) == 0)
        return;
    const struct gpu *gpu = code->pair.gpu;
    bool is_heavy = code_fp64_burden(&code->pair) >= FP64_BURDEN_TO_FAIL;
    code->is_explained |= is_heavy;
    double share =
        code_share(code->after, HOT_FP64) + code_share(code->after, HOT_FP64_CONVERSIONS);
    report(code, RULE_FP64, full_if(is_heavy && !code_waits_for_memory(&code->pair)),
           "FP64 appears, in %s%.0f%% of the hot instructions, and %s runs it at 1/%d of the FP32 "
           "rate: look for a literal without its f, or a double function such as pow",
           share < 0.01 ? "under " : "", MAX(100 * share, 1), gpu ? gpu->name : "a usual GPU",
           fp64_slowness(gpu));
}

static double mean_width(const int32_t *counts, enum code_count bytes, enum code_count accesses)
{
    return (double)counts[bytes] / MAX(counts[accesses], 1);
}

static void judge_loads(struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    if (code_global_narrows(&code->pair))
        report(code, RULE_NARROW_ACCESS, STRENGTH_FULL,
               "global accesses narrow from %.3g to %.3g bytes on average: a vector type, or the "
               "alignment that it needs, was lost",
               mean_width(before, HOT_GLOBAL_BYTES, HOT_GLOBAL_ACCESSES),
               mean_width(after, HOT_GLOBAL_BYTES, HOT_GLOBAL_ACCESSES));
    else if (code_shared_narrows(&code->pair))
        report(code, RULE_NARROW_ACCESS, STRENGTH_WEAK,
               "shared memory accesses narrow from %.3g to %.3g bytes on average: look for "
               "volatile, padding or a lost alignment",
               mean_width(before, HOT_SHARED_BYTES, HOT_SHARED_ACCESSES),
               mean_width(after, HOT_SHARED_BYTES, HOT_SHARED_ACCESSES));
    /* Outside loops it made no difference. */
    if (before[PERCENT_READ_ONLY] >= 50 && after[PERCENT_READ_ONLY] < 10 && after[HOT_DEPTH] > 0 &&
        after[HOT_ASYNC_COPIES] <= before[HOT_ASYNC_COPIES])
        report(code, RULE_READ_ONLY, STRENGTH_FULL,
               "global loads are no longer known to be read-only, so they cannot pass stores: "
               "__restrict__ was lost, or a call may write memory");
}

static void judge_lost_units(struct code_check *code)
{
    if (code->before[HOT_TENSOR] > 0 && code->after[HOT_TENSOR] == 0)
        report(code, RULE_TENSOR, STRENGTH_FULL,
               "the tensor-core instructions are gone: a type, a shape or an architecture guard "
               "has chosen a fallback");
    if (code->before[HOT_ASYNC_COPIES] > 0 && code->after[HOT_ASYNC_COPIES] == 0)
        report(code, RULE_ASYNC_COPY, STRENGTH_FULL,
               "the asynchronous copies are gone: a size, an alignment or an architecture guard "
               "has chosen plain loads");
}

static void judge_ordering(struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    if (after[HOT_LOOP_SWAPS] > 0 && before[HOT_LOOP_SWAPS] == 0)
        report(code, RULE_ATOMIC, STRENGTH_FULL,
               "a compare-and-swap loop appears: an atomic that the hardware lacks for this type "
               "or memory, or a lock");
    else if (after[HOT_LOOP_ATOMICS] > before[HOT_LOOP_ATOMICS] &&
             share_multiplies(code, HOT_ATOMICS))
        report(code, RULE_ATOMIC, STRENGTH_FULL,
               "global atomics enter a loop: sum in a register or in shared memory, and add once");
    else if (after[HOT_ATOMICS] > 0 && before[HOT_ATOMICS] == 0)
        report(code, RULE_ATOMIC, STRENGTH_WEAK,
               "global atomics appear: they are slow where many threads share an address");
    if (after[HOT_LOOP_FENCES] > 0 && before[HOT_LOOP_FENCES] == 0)
        report(code, RULE_FENCE, STRENGTH_FULL,
               "a memory fence enters a loop: look for __threadfence(), or an atomic whose order "
               "is not relaxed");
}

static void judge_stores(struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    double share = code_share(after, HOT_STORE_BYTES) / sizeof(float);
    bool have_multiplied =
        share_multiplies(code, HOT_STORE_BYTES) &&
        after[HOT_STORE_BYTES] / SHARE_GROWTH_INTO_LOOP > before[HOT_STORE_BYTES];
    bool replace_atomics = after[HOT_ATOMICS] < before[HOT_ATOMICS];
    if (before[HOT_DEPTH] > 0 && after[HOT_DEPTH] > 0 && have_multiplied && !replace_atomics &&
        share >= STORE_SHARE_TO_WARN)
        report(code, RULE_LOOP_STORE, full_if(share >= STORE_SHARE_TO_FAIL),
               "global stores enter a hot loop: a value that stayed in a register is now written "
               "on every trip, as when __restrict__ is lost");
}

/* What most of the added work seems to be, or NULL. */
static const char *name_added_work(const struct code_check *code)
{
    const struct code_pair *pair = &code->pair;
    const int32_t *before = code->before, *after = code->after;
    double scale = code_data_scale(pair);
    struct code_pair undone = code_pair_reversed(pair);
    if (code_fp64_burden(pair) - code_fp64_burden(&undone) >= FP64_BURDEN_TO_FAIL)
        return "more of it is FP64";
    if (after[HOT_CALLS] > 0 && share_multiplies(code, HOT_CALLS))
        return "functions are no longer inlined";
    bool has_more_64_bit = after[PERCENT_64_BIT] >= before[PERCENT_64_BIT] + 3;
    if (after[HOT_DIVISIONS] > 1.5 * scale * before[HOT_DIVISIONS])
        return has_more_64_bit ? "look for a division or remainder of 64-bit integers"
                               : "look for a new division or remainder, or a function such as powf";
    if (has_more_64_bit)
        return "look for 64-bit indices or arithmetic";
    if (before[PERCENT_FUSED] >= 20 && after[PERCENT_FUSED] <= before[PERCENT_FUSED] / 3)
        return "multiplications and additions are no longer fused, as with -fmad=false";
    return NULL;
}

/* One tensor or bulk-copy instruction stands for an unknown number of plain ones, and a call or a
 * spill costs far more than its count. */
static bool costs_compare(const struct code_check *code)
{
    return (code->before[HOT_TENSOR] > 0) == (code->after[HOT_TENSOR] > 0) &&
           (code->before[HOT_ASYNC_COPIES] > 0) == (code->after[HOT_ASYNC_COPIES] > 0) &&
           !code_overhead_removed(code->check, &code->pair);
}

static void judge_work(struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    double ratio = code->cost_ratio, loop_ratio = code_shrunk_loop_ratio(&code->pair);
    bool is_costly = ratio >= COST_RATIO_TO_FAIL || loop_ratio >= SHRUNK_LOOP_RATIO_TO_FAIL;
    bool has_new_loop =
        after[HOT_DEPTH] > before[HOT_DEPTH] && after[HOT_LOOP_SWAPS] <= before[HOT_LOOP_SWAPS];
    const char *cause = name_added_work(code);
    enum strength strength = full_if(is_costly && !code->is_explained);
    if (has_new_loop && !cause && ratio >= COST_RATIO_TO_WARN)
        report(code, RULE_UNROLL, strength,
               "a loop is new, or no longer unrolled, and the work for each unit of data grows "
               "%.1f-fold: look for a trip count that is no longer constant, or a changed #pragma "
               "unroll",
               ratio);
    else if (code->is_explained)
        return;
    else if (loop_ratio >= SHRUNK_LOOP_RATIO_TO_WARN && !(cause && is_costly) &&
             after[HOTTEST_LOOP_SIZE] < before[HOTTEST_LOOP_SIZE])
        report(code, RULE_UNROLL, strength,
               "the hottest loop is unrolled less, from %d to %d instructions, and takes %.0f%% "
               "more of them for each byte: look for a changed #pragma unroll or trip count, or a "
               "longer body",
               before[HOTTEST_LOOP_SIZE], after[HOTTEST_LOOP_SIZE], 100 * (loop_ratio - 1));
    else if (is_costly || (ratio >= COST_RATIO_TO_WARN && loop_ratio == 0))
        report(code, RULE_WORK, strength, "the work for each unit of data grows %.1f-fold: %s",
               MAX(ratio, loop_ratio),
               cause ? cause
                     : "look for new arithmetic or checks, or exact mathematics where it was fast");
}

static const struct gpu *slowest_at_fp64(const struct kernel_check *check)
{
    const struct gpu *gpus[POLICY_TARGETS_MAX], *slowest = NULL;
    size_t count = assessor_gpus(check->assessor, check->after, gpus);
    for (size_t i = 0; i < count; i++)
        if (!slowest || fp64_slowness(gpus[i]) > fp64_slowness(slowest))
            slowest = gpus[i];
    return slowest;
}

static bool was_not_decoded(const struct record *record, const struct code_summary *summary)
{
    return !instruction_arch_is_known(arch_number(record->arch)) ||
           (summary->counts[COUNT_TOTAL] != UNKNOWN && summary->counts[COUNT_FP64] == UNKNOWN);
}

void judge_code(const struct kernel_check *check)
{
    if (!check->before || code_change_between(check->before, check->after) != CODE_CHANGED)
        return;
    struct code_summary before, after;
    bool knows_before = read_counts(check->before, &before);
    if (!read_counts(check->after, &after) || !knows_before) {
        if (was_not_decoded(check->before, &before) || was_not_decoded(check->after, &after))
            findings_add(check->findings, RULE_NOT_JUDGED,
                         check->settings.severities[RULE_NOT_JUDGED],
                         "instructions not judged: the code changed, and this ptxtrack cannot "
                         "decode all of it");
        return;
    }
    struct code_check code = {
        check, {before.counts, after.counts, slowest_at_fp64(check)}, before.counts, after.counts};
    code.cost_ratio = code_cost_ratio(&code.pair);
    soften_occupancy_trade(check, &code.pair);
    judge_local_traffic(&code);
    judge_calls(&code);
    judge_fp64(&code);
    judge_loads(&code);
    judge_lost_units(&code);
    judge_ordering(&code);
    judge_stores(&code);
    if (costs_compare(&code))
        judge_work(&code);
}
