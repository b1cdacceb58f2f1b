#include "lib/verdict/finding.h"

static void finding_clear(void *data)
{
    struct finding *finding = data;
    g_free(finding->message);
    g_free(finding->waiver);
}

GArray *findings_new(void)
{
    GArray *findings = g_array_new(false, false, sizeof(struct finding));
    g_array_set_clear_func(findings, finding_clear);
    return findings;
}

struct finding *findings_add(GArray *findings, enum rule rule, enum verdict severity,
                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding finding = {.rule = rule_info(rule)->name,
                              .severity = severity,
                              .is_about_input = rule_info(rule)->is_about_input,
                              .message = g_strdup_vprintf(format, arguments),
                              .metric = METRIC_COUNT};
    va_end(arguments);
    g_array_append_val(findings, finding);
    return finding_at(findings, findings->len - 1);
}

static int compare_findings(const void *left_finding, const void *right_finding)
{
    const struct finding *left = left_finding, *right = right_finding;
    if (left->severity != right->severity)
        return (int)right->severity - (int)left->severity;
    if (left->cost != right->cost)
        return left->cost < right->cost ? 1 : -1;
    return g_strcmp0(left->message, right->message);
}

enum verdict findings_sort(GArray *findings)
{
    g_array_sort(findings, compare_findings);
    return findings_worst(findings);
}

enum verdict findings_worst(const GArray *findings)
{
    return findings->len ? finding_at(findings, 0)->severity : VERDICT_PASS;
}

bool finding_is_of(const struct finding *finding, enum rule rule)
{
    return finding->rule == rule_info(rule)->name;
}

bool finding_is_regression(const struct finding *finding)
{
    return finding->severity != VERDICT_PASS && !finding->is_about_input;
}

void finding_remark(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = finding->message;
    finding->message = g_strdup_printf("%s [%s]", message, remark);
}

void finding_soften(struct finding *finding, const char *reason)
{
    if (finding->severity != VERDICT_FAIL)
        return;
    finding->severity = VERDICT_WARN;
    finding_remark(finding, "%s", reason);
}

bool finding_objects_to_change(const struct finding *finding)
{
    return (finding_is_regression(finding) || finding->waived) &&
           !finding_is_of(finding, RULE_BUDGET);
}
