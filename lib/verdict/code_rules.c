/* docs/verdicts.md has each rule's record against timings, from which its severity comes. */
#include "lib/verdict/code_rules.h"

#include "lib/code/instruction.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"
#include "lib/verdict/code_check.h"
#include "lib/verdict/code_trade.h"
#include "lib/verdict/code_work_rules.h"

/* Shares of the hot instructions. */
#define LOCAL_GAIN_TO_FAIL 0.05
#define LOCAL_GAIN_TO_EXPLAIN 0.02
#define CALL_SHARE_TO_FAIL 0.005
/* Each of them does the work of dozens of plain instructions. */
#define TENSOR_SHARE_THAT_MATTERS 0.01
#define STORE_SHARE_TO_WARN 0.01
#define STORE_SHARE_TO_FAIL 0.03
/* Fewer cost little, whatever their share of a tiny kernel. */
#define LOCAL_ACCESSES_MIN 8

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
    return read_counts(record, &summary) ? code_figure(rule, summary.counts) : UNKNOWN;
}

enum rule code_rule_of(const struct finding *finding)
{
    enum rule rule = FIRST_CODE_RULE;
    while (rule < RULE_NAMED_COUNT && !finding_is_of(finding, rule))
        rule++;
    return rule;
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
        code_report(
            code, RULE_LOCAL_TRAFFIC, STRENGTH_FULL,
            "local memory takes %.0f%% -> %.0f%% of the hot instructions: an array indexed at "
            "run time, or a variable passed by address, has left the registers",
            100 * code_share(code->before, HOT_LOCAL), 100 * code_share(code->after, HOT_LOCAL));
}

static void judge_calls(struct code_check *code)
{
    if (code->after[HOT_LOOP_CALLS] > code->before[HOT_LOOP_CALLS] &&
        share_multiplies(code, HOT_CALLS))
        code_report(
            code, RULE_LOOP_CALL,
            full_if(code_share(code->after, HOT_LOOP_CALLS) >= CALL_SHARE_TO_FAIL),
            "a loop now calls a function that is not inlined: look for __noinline__, a function "
            "pointer, or a definition in another file");
    else if (count_is_new(code, HOT_HEAP_CALLS))
        code_report(code, RULE_LOOP_CALL, STRENGTH_WEAK,
                    "the kernel now calls malloc or new, whose one heap all threads wait for");
    bool has_printf = gains_printf(code);
    bool has_assert = count_is_new(code, COUNT_ASSERTS);
    /* All but the test of an assert is cold, so it only explains a loop that is unrolled less. */
    code->has_suspect = has_printf || (has_assert && code_shrunk_loop_ratio(&code->pair) > 0);
    if (has_printf || has_assert)
        code_report(code, RULE_PRINTF, STRENGTH_FULL,
                    "%s: even if it never runs, it costs registers and holds back optimization%s",
                    has_printf ? "a new printf" : "a new assert",
                    has_printf ? "" : "; -DNDEBUG removes it");
}

static void judge_fp64(struct code_check *code)
{
    if (code_figure(RULE_FP64, code->before) > 0 || code_figure(RULE_FP64, code->after) == 0)
        return;
    const struct gpu *gpu = code->pair.gpu;
    bool is_heavy = code_fp64_burden(&code->pair) >= FP64_BURDEN_TO_FAIL;
    code->is_explained |= is_heavy;
    code->has_suspect |= code_fp64_burden(&code->pair) >= FP64_BURDEN_TO_EXPLAIN;
    double share =
        code_share(code->after, HOT_FP64) + code_share(code->after, HOT_FP64_CONVERSIONS);
    code_report(
        code, RULE_FP64, full_if(is_heavy && !code_waits_for_memory(&code->pair)),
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
        code_report(
            code, RULE_NARROW_ACCESS, STRENGTH_FULL,
            "global accesses narrow from %.3g to %.3g bytes on average: a vector type, or the "
            "alignment that it needs, was lost",
            mean_width(before, HOT_GLOBAL_BYTES, HOT_GLOBAL_ACCESSES),
            mean_width(after, HOT_GLOBAL_BYTES, HOT_GLOBAL_ACCESSES));
    else if (code_shared_narrows(&code->pair))
        code_report(code, RULE_NARROW_ACCESS, STRENGTH_WEAK,
                    "shared memory accesses narrow from %.3g to %.3g bytes on average: look for "
                    "volatile, padding or a lost alignment",
                    mean_width(before, HOT_SHARED_BYTES, HOT_SHARED_ACCESSES),
                    mean_width(after, HOT_SHARED_BYTES, HOT_SHARED_ACCESSES));
    /* Outside loops it made no difference. */
    if (before[PERCENT_READ_ONLY] >= 50 && after[PERCENT_READ_ONLY] < 10 && after[HOT_DEPTH] > 0 &&
        after[HOT_ASYNC_COPIES] <= before[HOT_ASYNC_COPIES])
        code_report(code, RULE_READ_ONLY, STRENGTH_FULL,
                    "global loads are no longer known to be read-only, so they cannot pass stores: "
                    "__restrict__ was lost, or a call may write memory");
}

static void judge_lost_units(struct code_check *code)
{
    if (code->before[HOT_TENSOR] > 0 && code->after[HOT_TENSOR] == 0)
        code_report(
            code, RULE_TENSOR,
            full_if(code_share(code->before, HOT_TENSOR) >= TENSOR_SHARE_THAT_MATTERS),
            "the tensor-core instructions are gone: a type, a shape or an architecture guard "
            "has chosen a fallback");
    if (code->before[HOT_ASYNC_COPIES] > 0 && code->after[HOT_ASYNC_COPIES] == 0)
        code_report(
            code, RULE_ASYNC_COPY, STRENGTH_FULL,
            "the asynchronous copies are gone: a size, an alignment or an architecture guard "
            "has chosen plain loads");
}

/* Global atomics or narrow loads gave way to sums in shared memory, whose float atomics are CAS. */
static bool swaps_are_a_trade(const struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    struct code_pair undone = code_pair_reversed(&code->pair);
    bool are_in_shared_memory = after[HOT_LOOP_ATOMICS] < after[HOT_LOOP_SWAPS];
    return are_in_shared_memory && ((before[HOT_ATOMICS] > 0 && before[HOT_SHARED_ACCESSES] == 0) ||
                                    code_global_narrows(&undone));
}

static bool combines_threads(const int32_t *counts)
{
    return counts[HOT_WARP_EXCHANGES] >= SHUFFLES_OF_A_REDUCTION || counts[HOT_SHARED_ACCESSES] > 0;
}

static double atomics_for_each_access(const int32_t *counts)
{
    return (double)counts[HOT_ATOMICS] / MAX(counts[HOT_GLOBAL_ACCESSES], 1);
}

static void judge_ordering(struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    /* On sm_75 the compiler wraps an atomic in so much code that its share of the work is no guide.
     */
    double density = atomics_for_each_access(after), old_density = atomics_for_each_access(before);
    if (count_is_new(code, HOT_LOOP_SWAPS))
        code_report(
            code, RULE_ATOMIC, full_if(!swaps_are_a_trade(code)),
            "a compare-and-swap loop appears: an atomic that the hardware lacks for this type "
            "or memory, or a lock");
    else if (after[HOT_LOOP_ATOMICS] > before[HOT_LOOP_ATOMICS] &&
             (share_multiplies(code, HOT_ATOMICS) ||
              density > SHARE_GROWTH_INTO_LOOP * old_density))
        code_report(
            code, RULE_ATOMIC, full_if(after[HOT_LOOP_SWAPS] || !before[HOT_LOOP_SWAPS]),
            "global atomics enter a loop: sum in a register or in shared memory, and add once");
    else if (count_is_new(code, HOT_ATOMICS))
        code_report(code, RULE_ATOMIC, STRENGTH_WEAK,
                    "global atomics appear: they are slow where many threads share an address");
    else if (density > 0 && density >= old_density && combines_threads(before) &&
             !combines_threads(after))
        code_report(
            code, RULE_ATOMIC, STRENGTH_WEAK,
            "threads no longer combine their values, by shuffles or in shared memory, before a "
            "global atomic");
    if (count_is_new(code, HOT_LOOP_FENCES))
        code_report(
            code, RULE_FENCE, STRENGTH_FULL,
            "a memory fence enters a loop: look for __threadfence(), an atomic whose order is not "
            "relaxed, or stores to shared memory that tensor cores or a bulk copy must wait for");
}

static void judge_stores(struct code_check *code)
{
    const int32_t *before = code->before, *after = code->after;
    double share = code_share(after, HOT_LOOP_STORE_BYTES) / sizeof(float);
    bool have_multiplied =
        share_multiplies(code, HOT_STORE_BYTES) &&
        after[HOT_STORE_BYTES] / SHARE_GROWTH_INTO_LOOP > before[HOT_STORE_BYTES];
    /* Unrolling multiplies the loads too, and a new outer loop takes in the old stores. */
    bool outgrow_loads = (double)after[HOT_STORE_BYTES] * before[HOT_GLOBAL_BYTES] >=
                         2.0 * before[HOT_STORE_BYTES] * after[HOT_GLOBAL_BYTES];
    bool is_unrolled = !outgrow_loads && after[HOT_WORK] > before[HOT_WORK];
    bool has_same_loops = after[HOT_DEPTH] > 0 && after[HOT_DEPTH] <= before[HOT_DEPTH];
    bool replace_atomics = after[HOT_ATOMICS] < before[HOT_ATOMICS];
    if (has_same_loops && have_multiplied && !is_unrolled && !replace_atomics &&
        !count_is_new(code, HOT_TENSOR) && share >= STORE_SHARE_TO_WARN)
        code_report(
            code, RULE_LOOP_STORE, full_if(share >= STORE_SHARE_TO_FAIL),
            "global stores enter a hot loop: a value that stayed in a register is now written "
            "on every trip, as when __restrict__ is lost");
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

static bool flags_differ(const struct code_summary *before, const struct code_summary *after)
{
    for (int flag = 0; flag <= COMPILED_RELOCATABLE; flag++)
        if (before->flags[flag] != FLAG_UNKNOWN && after->flags[flag] != FLAG_UNKNOWN &&
            before->flags[flag] != after->flags[flag])
            return true;
    return before->max_registers != UNKNOWN && after->max_registers != UNKNOWN &&
           before->max_registers != after->max_registers;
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
    code.has_other_flags = flags_differ(&before, &after);
    soften_occupancy_trade(check, &code.pair);
    judge_local_traffic(&code);
    judge_calls(&code);
    judge_fp64(&code);
    judge_loads(&code);
    judge_lost_units(&code);
    judge_ordering(&code);
    judge_stores(&code);
    judge_work(&code);
}
