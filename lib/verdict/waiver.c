#include "lib/verdict/waiver.h"

#include "lib/kernel/usage.h"
#include "lib/policy/section_index.h"
#include "lib/verdict/code_rules.h"

#define STACK_ALIGNMENT_BYTES 16

static bool admits(const struct section *waiver, const struct record *record, enum metric metric)
{
    int32_t ceiling = waiver->settings.limits[metric];
    return ceiling != UNKNOWN && metric_read_limited(record, metric) <= ceiling;
}

static int64_t growth_of(const struct match *match, enum metric metric)
{
    struct figures figures = usage_compare(match->before, match->after, metric);
    return (int64_t)figures.after - figures.before;
}

/* Whoever accepts a cause accepts what follows from it: the frame that spills need, and the
 * occupancy that registers or smem cost. */
static bool accepts_cause(const struct section *waiver, const struct match *match,
                          const struct finding *finding)
{
    const struct record *after = match->after;
    if (finding_is_of(finding, RULE_LOCAL_MEMORY))
        return admits(waiver, after, METRIC_SPILLS) && growth_of(match, METRIC_SPILLS) > 0 &&
               growth_of(match, METRIC_LOCAL_MEMORY) - STACK_ALIGNMENT_BYTES <
                   waiver->settings.limits[METRIC_SPILLS];
    if (finding_is_of(finding, RULE_LOCAL_TRAFFIC))
        return admits(waiver, after, METRIC_LOCAL_MEMORY) &&
               growth_of(match, METRIC_LOCAL_MEMORY) > 0;
    if (!finding_is_of(finding, RULE_OCCUPANCY))
        return false;
    bool registers = growth_of(match, METRIC_REGISTERS) > 0;
    bool smem = growth_of(match, METRIC_STATIC_SMEM) > 0;
    return (registers || smem) && growth_of(match, METRIC_DYNAMIC_SMEM) <= 0 &&
           (!registers || admits(waiver, after, METRIC_REGISTERS)) &&
           (!smem || admits(waiver, after, METRIC_STATIC_SMEM));
}

/* `exceeded` is a waiver for this finding whose ceiling is too low, or NULL. */
static void settle(struct finding *finding, const struct section *accepting,
                   const struct section *exceeded, const char *today)
{
    if (accepting && !waiver_has_expired(accepting, today)) {
        finding->severity = VERDICT_PASS;
        finding->waived = true;
        finding_remark(finding, "waived: %s", accepting->reason);
    } else if (accepting) {
        finding_remark(finding, "the waiver on line %d expired on %s", accepting->line,
                       accepting->expires);
    } else if (exceeded && finding->metric == METRIC_COUNT) {
        finding_remark(finding, "beyond the " CODE_CEILING_PREFIX "%s of the waiver on line %d",
                       finding->rule, exceeded->line);
    } else if (exceeded) {
        finding_remark(finding, "beyond the %s of the waiver on line %d",
                       metric_info(finding->metric)->limit_key, exceeded->line);
    }
}

bool finding_has_ceiling(const struct finding *finding)
{
    return finding->metric != METRIC_COUNT || code_rule_of(finding) != RULE_NAMED_COUNT;
}

static int32_t ceiling_for(const struct section *waiver, const struct finding *finding)
{
    return finding->metric == METRIC_COUNT ? waiver->code_ceilings[code_rule_of(finding)]
                                           : waiver->settings.limits[finding->metric];
}

bool finding_is_within(const struct finding *finding, int32_t ceiling)
{
    return finding->metric == METRIC_COUNT
               ? finding->value <= ceiling
               : metric_is_within(finding->metric, finding->value, ceiling);
}

static void apply_to_finding(const GPtrArray *waivers, const char *today, const struct match *match,
                             struct finding *finding)
{
    const struct section *accepting = NULL, *exceeded = NULL;
    for (size_t i = 0; i < waivers->len; i++) {
        const struct section *waiver = waivers->pdata[i];
        int32_t ceiling = ceiling_for(waiver, finding);
        if (ceiling == UNKNOWN ? accepts_cause(waiver, match, finding)
                               : finding_is_within(finding, ceiling)) {
            if (!accepting || waiver_has_expired(accepting, today))
                accepting = waiver;
        } else if (ceiling != UNKNOWN) {
            exceeded = waiver;
        }
    }
    settle(finding, accepting, exceeded, today);
}

void waivers_apply(const struct policy *policy, const char *today, const struct match *match,
                   GArray *findings)
{
    g_autoptr(GPtrArray) waivers =
        findings->len ? section_index_find(policy->waiver_index, match->after) : NULL;
    for (size_t i = 0; waivers && i < findings->len; i++) {
        struct finding *finding = finding_at(findings, i);
        if (finding->severity != VERDICT_PASS && finding_has_ceiling(finding))
            apply_to_finding(waivers, today, match, finding);
    }
}

void waivers_apply_to_diagnostic(const struct policy *policy, const char *today,
                                 const struct record *diagnostic, const char *kind,
                                 struct finding *finding)
{
    const struct section *accepting = NULL;
    g_autoptr(GPtrArray) waivers = section_index_find(policy->waiver_index, diagnostic);
    for (size_t i = 0; waivers && i < waivers->len; i++) {
        const struct section *waiver = waivers->pdata[i];
        if (waiver->diagnostics &&
            g_strv_contains((const char *const *)waiver->diagnostics, kind) &&
            (!accepting || waiver_has_expired(accepting, today)))
            accepting = waiver;
    }
    settle(finding, accepting, NULL, today);
}
