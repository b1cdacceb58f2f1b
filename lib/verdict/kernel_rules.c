#include "lib/verdict/kernel_rules.h"

#include "lib/kernel/usage.h"
#include "lib/verdict/code_rules.h"
#include "lib/verdict/input_state.h"

#include <string.h>

/* A cost only sets the order. It is roughly the percentage of speed that a kernel might lose. */
#define SPILL_COST_PER_DOUBLING 5
#define GROWTH_COST_PER_DOUBLING 2

/* Spills need a stack frame, so without local memory there are none, stated or not. */
static int32_t read_for_judging(const struct record *record, enum metric metric)
{
    int32_t value = metric_read(record, metric);
    return value == UNKNOWN && metric == METRIC_SPILLS && record_local_memory(record) == 0 ? 0
                                                                                           : value;
}

static int32_t spill_bytes(const struct record *record, enum metric direction)
{
    return read_for_judging(record, METRIC_SPILLS) == 0 ? 0 : record_spill_bytes(record, direction);
}

static void judge_spills(const struct kernel_check *check)
{
    const struct record *before = check->before, *after = check->after;
    struct figures stores = {before ? spill_bytes(before, METRIC_SPILL_STORES) : 0,
                             spill_bytes(after, METRIC_SPILL_STORES)};
    struct figures loads = {before ? spill_bytes(before, METRIC_SPILL_LOADS) : 0,
                            spill_bytes(after, METRIC_SPILL_LOADS)};
    if (MIN(MIN(stores.before, stores.after), MIN(loads.before, loads.after)) == UNKNOWN ||
        (int64_t)stores.after + loads.after <= (int64_t)stores.before + loads.before)
        return;

    GString *message = g_string_new(NULL);
    if (stores.before == 0 && loads.before == 0)
        g_string_printf(message, "%s %d bytes of stores and %d of loads",
                        before                           ? "spills appear:"
                        : after->kind == RECORD_FUNCTION ? "a new device function spills:"
                                                         : "a new kernel spills:",
                        stores.after, loads.after);
    else
        g_string_printf(message, "spills grow: %d -> %d bytes of stores, %d -> %d of loads",
                        stores.before, stores.after, loads.before, loads.after);
    if (after->metrics[METRIC_REGISTERS] != UNKNOWN)
        g_string_append_printf(message, ", at %d registers", after->metrics[METRIC_REGISTERS]);
    int32_t growth = MAX(stores.after - stores.before, loads.after - loads.before);
    check_add(check, RULE_SPILLS, check_severity(check, RULE_SPILLS, METRIC_SPILLS, growth),
              message, METRIC_SPILLS, MAX(stores.after, loads.after),
              SPILL_COST_PER_DOUBLING * g_bit_storage(growth));
}

static void judge_metric(const struct kernel_check *check, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    int32_t threshold = check->settings.thresholds[metric];
    if (threshold == UNKNOWN)
        return;
    struct figures figures = usage_compare(check->before, check->after, metric);
    int64_t growth = ((int64_t)figures.after - figures.before) * (info->lower_is_worse ? -1 : 1);
    /* Where a rule is off by default, a change below the threshold is no more than drift. */
    if (growth <= 0 || (info->threshold == UNKNOWN && growth < threshold))
        return;
    GString *message = g_string_new(NULL);
    g_string_printf(message, "%d -> %d %s: %" G_GINT64_FORMAT " %s%s", figures.before,
                    figures.after, info->unit, growth, info->lower_is_worse ? "fewer" : "more",
                    info->per_thread ? " per thread" : "");
    enum rule rule = rule_of_metric(metric);
    enum verdict severity = check_severity(check, rule, metric, growth);
    /* A function's figures count in its callers', and may only have moved out of theirs. */
    if (check->after->kind == RECORD_FUNCTION)
        severity = MIN(severity, (enum verdict)check->settings.minor_severity);
    check_add(check, rule, severity, message, metric, metric_read_limited(check->after, metric),
              GROWTH_COST_PER_DOUBLING * g_bit_storage(growth));
}

void judge_growth(const struct kernel_check *check)
{
    judge_spills(check);
    for (enum metric metric = 0; check->before && metric < METRIC_COUNT; metric++)
        if (metric != METRIC_SPILLS && metric != METRIC_OCCUPANCY)
            judge_metric(check, metric);
    judge_code(check);
}

static bool is_judged(const struct settings *settings, enum metric metric)
{
    return metric == METRIC_REGISTERS || metric == METRIC_DYNAMIC_SMEM ||
           settings->thresholds[metric] != UNKNOWN || settings->limits[metric] != UNKNOWN;
}

static void report_missing(const struct kernel_check *check, GString *labels, const char *reason)
{
    if (labels->len)
        findings_add(check->findings, RULE_NOT_JUDGED, check->settings.severities[RULE_NOT_JUDGED],
                     "%s not judged: %s", labels->str, reason);
}

void judge_missing_figures(const struct kernel_check *check)
{
    const struct record *before = check->before, *after = check->after;
    if (!before)
        return;
    g_autoptr(GString) lost = g_string_new(NULL);
    g_autoptr(GString) gained = g_string_new(NULL);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!is_judged(&check->settings, metric) ||
            usage_compare(before, after, metric).after != UNKNOWN)
            continue;
        int32_t was = read_for_judging(before, metric), now = read_for_judging(after, metric);
        /* A budget needs no earlier figure, and nothing is worse for being 0. */
        bool is_compared = check->settings.limits[metric] == UNKNOWN ||
                           check->settings.thresholds[metric] != UNKNOWN;
        GString *labels = was != UNKNOWN && now == UNKNOWN           ? lost
                          : was == UNKNOWN && now > 0 && is_compared ? gained
                                                                     : NULL;
        const struct metric_info *info = metric_info(metric);
        /* Where a binary cannot tell its spills, they were judged as local memory. */
        if (!labels || (labels == gained && metric == METRIC_SPILLS && is_from_binary(before)))
            continue;
        g_autofree char *label = g_ascii_strdown(info->label, (gssize)strcspn(info->label, "("));
        g_string_append_printf(labels, "%s%s", labels->len ? " and " : "", g_strchomp(label));
    }
    report_missing(check, lost, "in the baseline, but missing from this build's input");
    report_missing(check, gained, "missing from the baseline's input");
}
