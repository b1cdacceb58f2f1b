#include "lib/kernel/usage.h"

static struct figures both_or_neither(int32_t before, int32_t after)
{
    return before == UNKNOWN || after == UNKNOWN ? (struct figures){UNKNOWN, UNKNOWN}
                                                 : (struct figures){before, after};
}

/* A frame without a cumulative size means that callees went uncounted: recursion, or an old ptxas.
 */
static bool omits_callees(const struct record *record)
{
    return record->metrics[METRIC_STACK_FRAME] > 0 && record->metrics[METRIC_CUMULATIVE_STACK] <= 0;
}

static int32_t own_local_memory(const struct record *record)
{
    struct record alone = *record;
    alone.metrics[METRIC_CUMULATIVE_STACK] = UNKNOWN;
    return record_local_memory(&alone);
}

static struct figures compare_local_memory(const struct record *before, const struct record *after)
{
    if (omits_callees(before) && after->metrics[METRIC_STACK_FRAME] != UNKNOWN)
        return both_or_neither(own_local_memory(before), own_local_memory(after));
    struct figures bytes = {record_local_memory(before), record_local_memory(after)};
    /* Before there were stack frames, ptxas left lmem out when it was zero. */
    if (bytes.before == UNKNOWN && before->tool == TOOL_PTXAS &&
        after->metrics[METRIC_LMEM] != UNKNOWN && after->metrics[METRIC_STACK_FRAME] == UNKNOWN)
        bytes.before = 0;
    return both_or_neither(bytes.before, bytes.after);
}

/* Each tool lists other banks. */
static struct figures compare_cmem(const struct record *before, const struct record *after)
{
    if (before->tool == after->tool)
        return both_or_neither(cmem_total(&before->cmem), cmem_total(&after->cmem));
    return both_or_neither(cmem_get(&before->cmem, 0), cmem_get(&after->cmem, 0));
}

struct figures usage_compare(const struct record *before, const struct record *after,
                             enum metric metric)
{
    if (metric == METRIC_LOCAL_MEMORY)
        return compare_local_memory(before, after);
    if (metric == METRIC_CMEM)
        return compare_cmem(before, after);
    return both_or_neither(metric_read(before, metric), metric_read(after, metric));
}

static bool describe(GString *out, const struct record *before, const struct record *after,
                     enum metric metric)
{
    struct figures figures = usage_compare(before, after, metric);
    if (figures.before == figures.after)
        return false;
    if (out)
        g_string_append_printf(out, "%s%d -> %d %s", out->len ? ", " : "", figures.before,
                               figures.after, metric_info(metric)->unit);
    return true;
}

bool usage_differs(const struct record *before, const struct record *after, GString *out)
{
    /* Stores and loads are told apart, since they can move while their sum stands. */
    static const enum metric others[] = {METRIC_SPILL_STORES,     METRIC_SPILL_LOADS,
                                         METRIC_BARRIERS,         METRIC_MAX_THREADS,
                                         METRIC_REQUIRED_THREADS, METRIC_DYNAMIC_SMEM};
    bool differs = false;
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++)
        if (*metric != METRIC_SPILLS)
            differs |= describe(out, before, after, *metric);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        differs |= describe(out, before, after, others[i]);
    return differs;
}

bool usage_is_spilling(const struct record *record)
{
    return record_spills(record) > 0;
}
