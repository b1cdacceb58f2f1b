#include "lib/verdict/waiver.h"

#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"

#include <string.h>

#define STACK_ALIGNMENT_BYTES 16
#define REASON_LINE "reason = TODO: say why this is acceptable\n"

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
    if (!finding_is_of(finding, RULE_OCCUPANCY))
        return false;
    bool registers = growth_of(match, METRIC_REGISTERS) > 0;
    bool smem = growth_of(match, METRIC_STATIC_SMEM) > 0;
    return (registers || smem) && (!registers || admits(waiver, after, METRIC_REGISTERS)) &&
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
    } else if (exceeded) {
        finding_remark(finding, "beyond the %s of the waiver on line %d",
                       metric_info(finding->metric)->limit_key, exceeded->line);
    }
}

static void apply_to_finding(const struct policy *policy, const char *today,
                             const struct match *match, struct finding *finding)
{
    const struct section *accepting = NULL, *exceeded = NULL;
    for (size_t i = 0; i < policy->waivers->len; i++) {
        const struct section *waiver = &g_array_index(policy->waivers, struct section, i);
        if (!section_applies(waiver, match->after))
            continue;
        int32_t ceiling = waiver->settings.limits[finding->metric];
        if (ceiling == UNKNOWN ? accepts_cause(waiver, match, finding)
                               : metric_is_within(finding->metric, finding->value, ceiling)) {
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
    for (size_t i = 0; i < findings->len; i++) {
        struct finding *finding = finding_at(findings, i);
        if (finding->severity != VERDICT_PASS && finding->metric != METRIC_COUNT)
            apply_to_finding(policy, today, match, finding);
    }
}

void waivers_apply_to_diagnostic(const struct policy *policy, const char *today,
                                 const struct record *diagnostic, const char *kind,
                                 struct finding *finding)
{
    const struct section *accepting = NULL;
    for (size_t i = 0; i < policy->waivers->len; i++) {
        const struct section *waiver = &g_array_index(policy->waivers, struct section, i);
        if (waiver->diagnostics &&
            g_strv_contains((const char *const *)waiver->diagnostics, kind) &&
            section_applies(waiver, diagnostic) &&
            (!accepting || waiver_has_expired(accepting, today)))
            accepting = waiver;
    }
    settle(finding, accepting, NULL, today);
}

/* Whether a name comes through a terminal, a web page and the policy reader as it is. */
static bool is_fit_for_heading(const char *name)
{
    if (!g_ascii_isalpha(*name) && *name != '_' && *name != '$')
        return false;
    for (const char *at = name; *at; at++)
        if (!g_ascii_isprint(*at) || (at[0] == ' ' && (at[1] == '#' || at[1] == ';')))
            return false;
    return true;
}

static GString *waiver_heading(const struct record *record)
{
    GString *text = g_string_new("[waiver ");
    if (!record->name)
        g_string_append(text, UNNAMED);
    else if (is_fit_for_heading(record->name->short_name))
        kernel_pattern_append_literal(text, record->name->short_name);
    else
        g_string_append(text, record->name->key);
    g_string_append(text, "]\n");
    const char *arch = record->arch;
    if (arch_number(arch) && !arch[strspn(arch, "_0123456789abcdefghijklmnopqrstuvwxyz")])
        g_string_append_printf(text, "arch = %s\n", arch);
    return text;
}

char *waiver_text(const struct record *record, const GArray *findings)
{
    if (findings->len == 0 || finding_at(findings, 0)->severity != VERDICT_FAIL)
        return NULL;
    GString *text = NULL;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        int32_t ceiling = UNKNOWN;
        for (size_t i = 0; i < findings->len; i++) {
            const struct finding *finding = finding_at(findings, i);
            if (finding->severity != VERDICT_PASS && finding->metric == metric &&
                (ceiling == UNKNOWN || !metric_is_within(metric, finding->value, ceiling)))
                ceiling = finding->value;
        }
        if (ceiling == UNKNOWN)
            continue;
        text = text ? text : waiver_heading(record);
        g_string_append_printf(text, "%s = ", metric_info(metric)->limit_key);
        metric_append(text, metric, ceiling);
        g_string_append_c(text, '\n');
    }
    return text ? g_string_free(g_string_append(text, REASON_LINE), false) : NULL;
}

char *waiver_text_for_diagnostic(const struct record *diagnostic, const char *kind)
{
    GString *text = waiver_heading(diagnostic);
    g_string_append_printf(text, "diagnostics = %s\n" REASON_LINE, kind);
    return g_string_free(text, false);
}
