#include "lib/verdict/kernel_rules.h"

#include "lib/kernel/usage.h"

/* Costs are roughly the percentage of its speed that a kernel might lose; they only set an order.
 */
#define BUDGET_COST 25
#define SPILL_COST_PER_DOUBLING 5
#define LOCAL_MEMORY_COST_PER_DOUBLING 2

enum verdict trial_severity(const struct trial *trial, enum rule rule, enum metric metric,
                            int64_t amount)
{
    const struct settings *settings = &trial->settings;
    return amount >= settings->thresholds[metric]
               ? settings->severities[rule]
               : MIN(settings->severities[rule], settings->minor_severity);
}

void trial_add(const struct trial *trial, enum rule rule, enum verdict severity, GString *message,
               enum metric metric, int32_t value, double cost)
{
    struct finding *finding = findings_add(trial->findings, rule, severity, "%s", message->str);
    finding->metric = metric;
    finding->value = value;
    finding->cost = cost;
    g_string_free(message, true);
}

static void judge_spills(const struct trial *trial)
{
    const struct record *before = trial->before, *after = trial->after;
    struct figures stores = {before ? record_spill_bytes(before, METRIC_SPILL_STORES) : 0,
                             record_spill_bytes(after, METRIC_SPILL_STORES)};
    struct figures loads = {before ? record_spill_bytes(before, METRIC_SPILL_LOADS) : 0,
                            record_spill_bytes(after, METRIC_SPILL_LOADS)};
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
    trial_add(trial, RULE_SPILLS, trial_severity(trial, RULE_SPILLS, METRIC_SPILLS, growth),
              message, METRIC_SPILLS, MAX(stores.after, loads.after),
              SPILL_COST_PER_DOUBLING * g_bit_storage(growth));
}

static void judge_metric(const struct trial *trial, enum rule rule, enum metric metric)
{
    struct figures figures = usage_compare(trial->before, trial->after, metric);
    int64_t growth = (int64_t)figures.after - figures.before;
    int32_t threshold = trial->settings.thresholds[metric];
    bool is_drift = rule == RULE_REGISTERS && growth < threshold;
    if (growth <= 0 || threshold == UNKNOWN || is_drift)
        return;
    GString *message = g_string_new(NULL);
    g_string_printf(message, "%d -> %d %s: %" G_GINT64_FORMAT " more per thread", figures.before,
                    figures.after, metric_info(metric)->unit, growth);
    enum verdict severity = trial_severity(trial, rule, metric, growth);
    /* A function's frame counts in its callers' stacks, and may only have moved out of theirs. */
    if (trial->after->kind == RECORD_FUNCTION)
        severity = MIN(severity, (enum verdict)trial->settings.minor_severity);
    trial_add(trial, rule, severity, message, metric, metric_read_limited(trial->after, metric),
              LOCAL_MEMORY_COST_PER_DOUBLING * g_bit_storage(growth));
}

void judge_growth(const struct trial *trial)
{
    judge_spills(trial);
    if (!trial->before)
        return;
    judge_metric(trial, RULE_LOCAL_MEMORY, METRIC_LOCAL_MEMORY);
    judge_metric(trial, RULE_REGISTERS, METRIC_REGISTERS);
}

void judge_budgets(const struct trial *trial)
{
    for (int metric = 0; metric < METRIC_OCCUPANCY; metric++) {
        int32_t limit = trial->settings.limits[metric];
        int32_t value = limit == UNKNOWN ? UNKNOWN : metric_read_limited(trial->after, metric);
        if (value <= limit)
            continue;
        GString *message = g_string_new(NULL);
        g_string_printf(message, "%d %s: over the budget of %d", value, metric_info(metric)->unit,
                        limit);
        trial_add(trial, RULE_BUDGET, trial->settings.severities[RULE_BUDGET], message, metric,
                  value, BUDGET_COST);
    }
    if (trial->settings.limits[METRIC_OCCUPANCY] != UNKNOWN)
        judge_occupancy_budget(trial);
}
