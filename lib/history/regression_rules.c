#include "lib/history/regression_rules.h"

#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"
#include "lib/store/triage.h"
#include "lib/verdict/code_rules.h"

#include <math.h>

G_STATIC_ASSERT(METRIC_COUNT < 32);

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

/* 0 for a finding of another rule. */
static uint32_t budget_of(const struct finding *finding)
{
    return finding_is_of(finding, RULE_BUDGET) ? 1U << finding->metric : 0;
}

const struct finding *regression_cause(const GArray *findings, uint32_t listed_budgets)
{
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *finding = finding_at(findings, i);
        if (finding_is_regression(finding) && !(budget_of(finding) & listed_budgets))
            return finding;
    }
    return NULL;
}

const struct finding *change_cause(const struct change *change, uint32_t listed_budgets)
{
    const struct match *match = &change->match;
    if (!match->after || !change->findings->len)
        return NULL;
    return regression_cause(change->findings, figures_are_news(match->before, match->after)
                                                  ? listed_budgets
                                                  : ALL_BUDGETS);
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

static GArray *judge_now(struct assessor *assessor, const struct record *earlier,
                         const struct record *later)
{
    g_autofree char *today = judge_today();
    return judge_pair(assessor, today, earlier, later);
}

bool record_is_worse(struct assessor *assessor, const struct record *earlier,
                     const struct record *later, enum verdict severity)
{
    if (later->kind == RECORD_DIAGNOSTIC)
        return false;
    g_autoptr(GArray) findings = judge_now(assessor, earlier, later);
    return reaches(regression_cause(findings, ALL_BUDGETS), severity);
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

/* The judge reports one harm by either rule of a pair, and never by both. */
static const enum rule alternative_rules[][2] = {
    {RULE_OCCUPANCY, RULE_LAUNCH},
    {RULE_LOCAL_TRAFFIC, RULE_LOCAL_MEMORY},
    {RULE_LOCAL_TRAFFIC, RULE_SPILLS},
    {RULE_WORK, RULE_UNROLL},
};

static bool is_same_harm(const struct finding *left, const struct finding *right)
{
    for (size_t i = 0; i < G_N_ELEMENTS(alternative_rules); i++)
        for (int side = 0; side < 2; side++)
            if (finding_is_of(left, alternative_rules[i][side]) &&
                finding_is_of(right, alternative_rules[i][!side]))
                return true;
    return left->rule == right->rule && budget_of(left) == budget_of(right);
}

/* How severe the sorted `findings` take the harm of `finding` to be. */
static enum verdict severity_among(const GArray *findings, const struct finding *finding)
{
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *other = finding_at(findings, i);
        if (finding_is_regression(other) && is_same_harm(other, finding))
            return other->severity;
    }
    return VERDICT_PASS;
}

/* The judge leaves out a growth in work where another finding explains it. */
static bool hides_work(const GArray *findings, const struct finding *cause)
{
    if (!finding_is_of(cause, RULE_WORK) && !finding_is_of(cause, RULE_UNROLL))
        return false;
    for (size_t i = 0; i < findings->len; i++) {
        const struct finding *other = finding_at(findings, i);
        if (other->severity == VERDICT_FAIL &&
            (code_rule_of(other) != RULE_NAMED_COUNT || finding_is_of(other, RULE_SPILLS) ||
             finding_is_of(other, RULE_LOCAL_MEMORY)))
            return true;
    }
    return false;
}

/* A worsening as it is judged beside a later record. */
struct remains {
    struct record after; /* under the later name, by which the policy and the profile know it */
    GArray *at_first;    /* the findings that it brought */
    GArray *now;         /* those that are left */
    enum verdict severity;
    bool is_hidden; /* the later record cannot show that the worst of them is gone */
};

static void remains_clear(struct remains *remains)
{
    g_array_unref(remains->at_first);
    g_clear_pointer(&remains->now, g_array_unref);
}

typedef struct remains remains_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(remains_t, remains_clear)

/* A budget that was broken already counts only for a change that did nothing else as severe. */
static void drop_old_budgets(struct remains *remains, const struct record *before,
                             struct assessor *assessor)
{
    uint32_t budgets = 0, old_budgets = 0;
    for (size_t i = 0; i < remains->at_first->len; i++)
        budgets |= budget_of(finding_at(remains->at_first, i));
    if (!before || !budgets)
        return;
    g_autoptr(GArray) earlier = judge_now(assessor, NULL, before);
    for (size_t i = 0; i < earlier->len; i++)
        if (finding_is_regression(finding_at(earlier, i)))
            old_budgets |= budget_of(finding_at(earlier, i));
    if (!reaches(regression_cause(remains->at_first, old_budgets), remains->severity))
        return;
    for (guint i = remains->at_first->len; i-- > 0;)
        if (budget_of(finding_at(remains->at_first, i)) & old_budgets)
            g_array_remove_index(remains->at_first, i);
}

/* A later change may break the same rule through another figure, as smem does after registers. That
 * is a regression of its own, and this one keeps only what the figures that it moved still cost. */
static void discount_other_figures(struct remains *remains, const struct record *before,
                                   const struct record *later, struct assessor *assessor)
{
    if (!before || before->tool != later->tool || !remains->now->len)
        return;
    struct record alone = *later;
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        if (before->metrics[metric] == remains->after.metrics[metric])
            alone.metrics[metric] = before->metrics[metric];
    if (record_compare(&alone, later) == 0)
        return;
    g_autoptr(GArray) since = judge_now(assessor, &remains->after, later);
    g_autoptr(GArray) own = judge_now(assessor, before, &alone);
    for (size_t i = 0; i < remains->now->len; i++) {
        struct finding *finding = finding_at(remains->now, i);
        if (!budget_of(finding) && severity_among(since, finding) >= finding->severity)
            finding->severity = MIN(finding->severity, severity_among(own, finding));
    }
}

static struct remains find_remains(const struct worsening *worsening, const struct record *later,
                                   struct assessor *assessor)
{
    struct remains remains = {*worsening->after};
    remains.after.name = later->name;
    remains.after.symbol = later->symbol;
    remains.at_first = judge_now(assessor, worsening->before, &remains.after);
    const struct finding *worst = regression_cause(remains.at_first, 0);
    /* A profile that came later may have softened it, which does not fix it. */
    remains.severity = worst ? MIN(worst->severity, worsening->severity) : worsening->severity;
    drop_old_budgets(&remains, worsening->before, assessor);
    const struct finding *rule = regression_cause(remains.at_first, ALL_BUDGETS);
    const struct finding *cause =
        reaches(rule, remains.severity) ? rule : regression_cause(remains.at_first, 0);

    GArray *now = remains.now = judge_now(assessor, worsening->before, later);
    remains.is_hidden =
        cause && (hides_work(now, cause) || hides_figure(worsening->after, later, cause->metric));
    for (size_t i = 0; i < now->len; i++) {
        struct finding *finding = finding_at(now, i);
        finding->severity = MIN(finding->severity, severity_among(remains.at_first, finding));
    }
    discount_other_figures(&remains, worsening->before, later, assessor);
    findings_sort(now);
    while (now->len && finding_at(now, now->len - 1)->severity == VERDICT_PASS)
        g_array_remove_index(now, now->len - 1);
    return remains;
}

GArray *worsening_findings(const struct worsening *worsening, const struct record *later,
                           struct assessor *assessor)
{
    g_auto(remains_t) remains = find_remains(worsening, later, assessor);
    return g_steal_pointer(&remains.now);
}

bool worsening_persists(const struct worsening *worsening, const struct record *later,
                        struct assessor *assessor, uint32_t *budgets)
{
    g_auto(remains_t) remains = find_remains(worsening, later, assessor);
    bool persists = findings_worst(remains.now) >= remains.severity || remains.is_hidden ||
                    later->ambiguous || hides_code(worsening, later, assessor) ||
                    (!usage_differs(worsening->after, later, NULL) &&
                     code_change_between(worsening->after, later) != CODE_CHANGED);
    for (size_t i = 0; persists && budgets && i < remains.now->len; i++)
        *budgets |= budget_of(finding_at(remains.now, i));
    return persists;
}

bool worsening_adds_to(const struct worsening *worsening, const struct record *later,
                       const struct finding *finding, struct assessor *assessor)
{
    g_auto(remains_t) remains = find_remains(worsening, later, assessor);
    return reaches(regression_cause(remains.at_first, ALL_BUDGETS), worsening->severity) &&
           severity_among(remains.now, finding) >= MIN(worsening->severity, finding->severity);
}
