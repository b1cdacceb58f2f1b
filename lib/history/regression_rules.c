#include "lib/history/regression_rules.h"

#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"
#include "lib/store/triage.h"

#include <math.h>

static struct record without_code(const struct record *record)
{
    struct record copy = *record;
    copy.code = NULL;
    return copy;
}

bool figures_are_news(const struct record *before, const struct record *after)
{
    if (!before)
        return true;
    struct record earlier = without_code(before), later = without_code(after);
    return record_compare(&earlier, &later) != 0;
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

const struct finding *change_cause(const struct change *change, bool has_budget_regression)
{
    const struct match *match = &change->match;
    if (!match->after || !change->findings->len)
        return NULL;
    return regression_cause(change->findings, has_budget_regression ||
                                                  !figures_are_news(match->before, match->after));
}

int32_t change_time_ratio(const struct change *change)
{
    const struct time_change *time = &change->time;
    return time->launches
               ? (int32_t)lround(MIN(TIME_RATIO_ONE * time->after_ns / time->before_ns, INT32_MAX))
               : UNKNOWN;
}

bool time_ratio_exceeds(double ratio, double reference)
{
    return ratio > reference * TIME_NOISE;
}

static bool reaches(const struct finding *finding, enum verdict severity)
{
    return finding && finding->severity >= severity;
}

bool record_is_worse(struct assessor *assessor, const struct record *earlier,
                     const struct record *later, enum verdict severity)
{
    if (later->kind == RECORD_DIAGNOSTIC)
        return false;
    g_autofree char *today = judge_today();
    g_autoptr(GArray) findings = judge_pair(assessor, today, earlier, later);
    return reaches(regression_cause(findings, true), severity);
}

/* Whether only the code showed the worsening, and a later record has none. */
static bool hides_code(const struct worsening *worsening, const struct record *later,
                       struct assessor *assessor)
{
    struct record figures = without_code(worsening->after);
    return worsening->after->code && !later->code &&
           record_is_worse(assessor, worsening->before, worsening->after, worsening->severity) &&
           !record_is_worse(assessor, worsening->before, &figures, worsening->severity);
}

static bool hides_figure(const struct record *earlier, const struct record *later,
                         enum metric metric)
{
    if (metric == METRIC_OCCUPANCY || metric >= METRIC_COUNT)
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
    bool persists = later->ambiguous || hides_code(worsening, later, assessor) ||
                    (!usage_differs(worsening->after, later, NULL) &&
                     code_change_between(worsening->after, later) != CODE_CHANGED) ||
                    (cause && hides_figure(worsening->after, later, cause->metric));
    for (size_t i = 0; i < now->len; i++) {
        const struct finding *finding = finding_at(now, i);
        persists |= finding_is_regression(finding) && reaches(finding, severity) &&
                    finding_is_of(finding, RULE_BUDGET) != by_rule;
    }
    return !persists ? PERSISTS_NOT : by_rule ? PERSISTS_BY_RULE : PERSISTS_BY_BUDGET;
}
