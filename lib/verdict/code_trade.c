#include "lib/verdict/code_trade.h"

#include "lib/kernel/code_summary.h"
#include "lib/kernel/packed_code.h"

#define LOCAL_SHARE_WORTH_A_TRADE 0.005
#define SAVING_WORTH_A_TRADE 1.1

/* A share also falls where other work grows, and a count where a loop is unrolled less. More data
 * is no measure here, since other work that grows brings data of its own. */
static bool falls_to(const struct code_pair *pair, int count, double part)
{
    return pair->after[count] < part * MIN(code_data_scale(pair), 1) * pair->before[count] &&
           code_share(pair->after, count) < part * code_share(pair->before, count);
}

static bool is_new(const struct code_pair *pair, int count)
{
    return pair->before[count] == 0 && pair->after[count] > 0;
}

const char *code_overhead_removed(const struct kernel_check *check, const struct code_pair *pair)
{
    int32_t spills = record_spills(check->after);
    if (spills != UNKNOWN && spills < record_spills(check->before))
        return spills ? "it spills less" : "the spills are gone";
    if (falls_to(pair, HOT_LOCAL, 0.9) &&
        code_share_gain(pair, HOT_LOCAL) <= -LOCAL_SHARE_WORTH_A_TRADE)
        return "hot code uses less local memory";
    if (pair->before[HOT_LOOP_SWAPS] > 0 && pair->after[HOT_LOOP_SWAPS] == 0)
        return "a compare-and-swap loop is gone";
    if (falls_to(pair, HOT_LOOP_ATOMICS, 0.5))
        return "its loops have fewer global atomics";
    return falls_to(pair, HOT_CALLS, 0.5) ? "calls were inlined" : NULL;
}

/* The compiler spends such registers on starting loads early, which no count shows. */
static bool lifts_register_limit(const struct kernel_check *check)
{
    struct code_summary before, after;
    code_unpack(check->before->code, &before);
    code_unpack(check->after->code, &after);
    return before.max_registers > 0 &&
           check->after->metrics[METRIC_REGISTERS] > before.max_registers &&
           (after.max_registers == 0 || after.max_registers > before.max_registers);
}

/* What else the kernel got for its registers or shared memory, or NULL. */
static const char *find_gain(const struct kernel_check *check, const struct code_pair *pair)
{
    struct code_pair undone = code_pair_reversed(pair);
    if (is_new(pair, HOT_TENSOR))
        return "it now uses tensor cores";
    if (is_new(pair, HOT_ASYNC_COPIES))
        return "it now copies asynchronously";
    if (is_new(&undone, HOT_FP64))
        return "the FP64 is gone";
    if (code_global_narrows(&undone))
        return "global accesses are wider";
    if (code_shrunk_loop_ratio(&undone) > 1 || code_loops_over_more(pair) ||
        (pair->after[HOT_DEPTH] < pair->before[HOT_DEPTH] && code_cost_ratio(&undone) > 1))
        return "a loop was unrolled";
    if (code_reuses_more(pair))
        return "each value that is loaded serves more results";
    /* A thread that only handles more data spreads its fixed costs, but has saved nothing. Nor
     * has a loop that is shorter because it is unrolled less. */
    if (code_cost_ratio(&undone) >= SAVING_WORTH_A_TRADE &&
        pair->after[HOT_WORK] < pair->before[HOT_WORK] && code_shrunk_loop_ratio(pair) <= 1)
        return "each unit of data takes less work";
    return lifts_register_limit(check) ? "-maxrregcount no longer holds back the compiler" : NULL;
}

void soften_occupancy_trade(const struct kernel_check *check, const struct code_pair *pair)
{
    const char *gain = code_overhead_removed(check, pair);
    gain = gain ? gain : find_gain(check, pair);
    for (size_t i = 0; gain && i < check->findings->len; i++) {
        struct finding *finding = finding_at(check->findings, i);
        if (!finding_is_of(finding, RULE_OCCUPANCY))
            continue;
        finding->severity = MIN(finding->severity, VERDICT_WARN);
        finding_remark(finding, "a trade: %s, so time it", gain);
    }
}
