#include "lib/verdict/kernel_check.h"

struct kernel_check check_open(struct assessor *assessor, const struct record *before,
                               const struct record *after, GArray *findings)
{
    const struct kernel_runs *runs = assessor_runs(assessor, after);
    return (struct kernel_check){assessor,
                                 before,
                                 after,
                                 policy_settings(assessor_policy(assessor), after),
                                 runs ? runs : assessor_runs(assessor, before),
                                 findings};
}

enum verdict check_severity(const struct kernel_check *check, enum rule rule, enum metric metric,
                            int64_t amount)
{
    const struct settings *settings = &check->settings;
    return amount >= settings->thresholds[metric]
               ? settings->severities[rule]
               : MIN(settings->severities[rule], settings->minor_severity);
}

struct finding *check_add(const struct kernel_check *check, enum rule rule, enum verdict severity,
                          GString *message, enum metric metric, int32_t value, double cost)
{
    struct finding *finding = findings_add(check->findings, rule, severity, "%s", message->str);
    finding->metric = metric;
    finding->value = value;
    finding->cost = cost;
    g_string_free(message, true);
    return finding;
}
