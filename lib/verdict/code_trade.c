#include "lib/verdict/code_trade.h"

#include "lib/kernel/code_summary.h"

#define LOCAL_SHARE_WORTH_A_TRADE 0.005
#define SAVING_WORTH_A_TRADE 1.1

static bool has_halved(const struct code_pair *pair, int count)
{
    return pair->before[count] > 0 &&
           code_share(pair->after, count) <= code_share(pair->before, count) / 2;
}

static bool is_new(const struct code_pair *pair, int count)
{
    return pair->before[count] == 0 && pair->after[count] > 0;
}

/* What the kernel got for its registers or shared memory, or NULL. */
static const char *find_gain(const struct kernel_check *check, const struct code_pair *pair)
{
    struct code_pair undone = code_pair_reversed(pair);
    int32_t spills = record_spills(check->after);
    if (spills != UNKNOWN && spills < record_spills(check->before))
        return spills ? "it spills less" : "the spills are gone";
    if (code_share_gain(&undone, HOT_LOCAL) >= LOCAL_SHARE_WORTH_A_TRADE)
        return "hot code uses less local memory";
    if (has_halved(pair, HOT_CALLS))
        return "calls were inlined";
    if (is_new(pair, HOT_TENSOR))
        return "it now uses tensor cores";
    if (is_new(pair, HOT_ASYNC_COPIES))
        return "it now copies asynchronously";
    if (is_new(&undone, HOT_FP64))
        return "the FP64 is gone";
    if (has_halved(pair, HOT_LOOP_ATOMICS))
        return "its loops have fewer global atomics";
    if (code_global_narrows(&undone))
        return "global accesses are wider";
    if (code_shrunk_loop_ratio(&undone) > 1 ||
        (pair->after[HOT_DEPTH] < pair->before[HOT_DEPTH] && code_cost_ratio(&undone) > 1))
        return "a loop was unrolled";
    /* A thread that only handles more data spreads its fixed costs, but has saved nothing. */
    if (code_cost_ratio(&undone) >= SAVING_WORTH_A_TRADE &&
        pair->after[HOT_WORK] < pair->before[HOT_WORK])
        return "each unit of data takes less work";
    return NULL;
}

void soften_occupancy_trade(const struct kernel_check *check, const struct code_pair *pair)
{
    const char *gain = find_gain(check, pair);
    for (size_t i = 0; gain && i < check->findings->len; i++) {
        struct finding *finding = finding_at(check->findings, i);
        if (!finding_is_of(finding, RULE_OCCUPANCY))
            continue;
        finding->severity = MIN(finding->severity, VERDICT_WARN);
        finding_remark(finding, "a trade: %s, so time it", gain);
    }
}
