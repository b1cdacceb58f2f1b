#include "lib/verdict/budget_rules.h"

#include "lib/kernel/name.h"
#include "lib/verdict/kernel_rules.h"

#define BUDGET_COST 25

/* `max_spills` bounds stores and loads each, so its message names the one that is over. */
static const char *limited_unit(const struct record *record, enum metric metric, int32_t value)
{
    if (metric == METRIC_SPILLS)
        metric = record_spill_bytes(record, METRIC_SPILL_STORES) == value ? METRIC_SPILL_STORES
                                                                          : METRIC_SPILL_LOADS;
    return metric_info(metric)->unit;
}

void judge_budgets(const struct kernel_check *check)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        int32_t limit = check->settings.limits[metric];
        int32_t value = limit == UNKNOWN ? UNKNOWN : metric_read_limited(check->after, metric);
        if (value == UNKNOWN || metric_is_within(metric, value, limit))
            continue;
        GString *message = g_string_new(NULL);
        g_string_printf(message, "%d %s: %s the budget of %d", value,
                        limited_unit(check->after, metric, value), value > limit ? "over" : "under",
                        limit);
        check_add(check, RULE_BUDGET, check->settings.severities[RULE_BUDGET], message, metric,
                  value, BUDGET_COST);
    }
    if (check->settings.limits[METRIC_OCCUPANCY] != UNKNOWN)
        judge_occupancy_budget(check);
}

bool budget_lacks_figure(const struct record *record, enum metric metric)
{
    /* Occupancy that cannot be computed has a rule of its own, and spills need local memory. */
    return record->kind == RECORD_KERNEL && metric != METRIC_OCCUPANCY &&
           metric_read_limited(record, metric) == UNKNOWN &&
           !(metric == METRIC_SPILLS && record_local_memory(record) == 0);
}

static void judge_unmeasured_budget(GArray *findings, const struct judge_request *request,
                                    enum metric metric)
{
    size_t count = 0;
    const char *example = NULL;
    enum verdict severity = VERDICT_PASS;
    for (size_t i = 0; i < facts_count(request->after, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(request->after, RECORD_KERNEL, i);
        if (!budget_lacks_figure(kernel, metric))
            continue;
        struct settings settings = policy_settings(request->policy, kernel);
        if (settings.ignore || settings.limits[metric] == UNKNOWN)
            continue;
        count++;
        severity = MAX(severity, (enum verdict)settings.severities[RULE_NOT_JUDGED]);
        /* The first by name, as the order of records depends on where they come from. */
        const char *name = kernel->name ? kernel->name->short_name : UNNAMED;
        if (!example || g_strcmp0(name, example) < 0)
            example = name;
    }
    const struct metric_info *info = metric_info(metric);
    if (count == 1)
        findings_add(findings, RULE_NOT_JUDGED, severity,
                     "%s not judged for %s: the input gives no %s", info->limit_key, example,
                     info->unit);
    else if (count)
        findings_add(findings, RULE_NOT_JUDGED, severity,
                     "%s not judged for %zu kernels, such as %s: the input gives no %s",
                     info->limit_key, count, example, info->unit);
}

void judge_unmeasured_budgets(GArray *findings, const struct judge_request *request)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (request->policy->tightest_limits[metric] != UNKNOWN)
            judge_unmeasured_budget(findings, request, metric);
}
