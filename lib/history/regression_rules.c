#include "lib/history/regression_rules.h"

#include "lib/kernel/usage.h"

bool change_is_news(const struct change *change)
{
    const struct match *match = &change->match;
    return match->after && !(match->before && record_compare(match->before, match->after) == 0);
}

const struct finding *regression_cause(const GArray *findings, bool has_budget_regression)
{
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (finding_is_regression(finding) &&
            !(has_budget_regression && finding_is_of(finding, RULE_BUDGET)))
            return finding;
    }
    return NULL;
}

static bool reaches(const struct finding *finding, enum verdict severity)
{
    return finding && finding->severity >= severity;
}

static bool hides_figure(const struct record *earlier, const struct record *later,
                         enum metric metric)
{
    if (metric == METRIC_OCCUPANCY || metric == METRIC_COUNT)
        metric = METRIC_REGISTERS;
    return metric_read(later, metric) == UNKNOWN && metric_read(earlier, metric) != UNKNOWN;
}

enum persistence worsening_persists(const struct worsening *worsening, const struct record *later,
                                    struct assessor *assessor)
{
    g_autofree char *today = judge_today();
    /* The policy and the profile know the kernel by its present name. */
    struct record renamed = *worsening->after;
    renamed.name = later->name;
    renamed.symbol = later->symbol;
    g_autoptr(GArray) at_first = judge_pair(assessor, today, worsening->before, &renamed);
    const struct finding *rule = regression_cause(at_first, true);
    const struct finding *cause = regression_cause(at_first, false);
    /* A profile that came later may have softened it, which does not fix it. */
    enum verdict severity = cause ? MIN(cause->severity, worsening->severity) : worsening->severity;
    bool by_rule = reaches(rule, severity);
    cause = by_rule ? rule : cause;
    g_autoptr(GArray) now = judge_pair(assessor, today, worsening->before, later);
    bool persists = later->ambiguous || !usage_differs(worsening->after, later, NULL) ||
                    (cause && hides_figure(worsening->after, later, cause->metric));
    for (size_t i = 0; i < now->len; i++) {
        const struct finding *finding = finding_at(now, i);
        persists |= finding_is_regression(finding) && reaches(finding, severity) &&
                    finding_is_of(finding, RULE_BUDGET) != by_rule;
    }
    return !persists ? PERSISTS_NOT : by_rule ? PERSISTS_BY_RULE : PERSISTS_BY_BUDGET;
}
