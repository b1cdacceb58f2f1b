#include "lib/verdict/code_check.h"

#include <string.h>

/* Only for the order of findings, as in kernel_rules.c: the least, and the most. */
#define FINDING_COST_MIN 10
#define FINDING_COST_MAX 500

int32_t code_figure(enum rule rule, const int32_t *counts)
{
    static const struct {
        enum rule rule;
        enum code_count count;
    } parts[] = {
        {RULE_LOCAL_TRAFFIC, HOT_LOCAL},
        {RULE_LOOP_CALL, HOT_LOOP_CALLS},
        {RULE_LOOP_CALL, HOT_HEAP_CALLS},
        {RULE_FP64, HOT_FP64},
        {RULE_FP64, HOT_FP64_CONVERSIONS},
        {RULE_NARROW_ACCESS, HOT_GLOBAL_ACCESSES},
        {RULE_NARROW_ACCESS, HOT_SHARED_ACCESSES},
        {RULE_READ_ONLY, HOT_GLOBAL_ACCESSES},
        {RULE_TENSOR, HOT_WORK},
        {RULE_ASYNC_COPY, HOT_WORK},
        {RULE_ATOMIC, HOT_ATOMICS},
        {RULE_ATOMIC, HOT_LOOP_SWAPS},
        {RULE_FENCE, HOT_LOOP_FENCES},
        {RULE_LOOP_STORE, HOT_STORE_BYTES},
        {RULE_UNROLL, HOT_WORK},
        {RULE_WORK, HOT_WORK},
    };
    if (rule == RULE_PRINTF)
        return (int32_t)MIN((int64_t)counts[COUNT_PRINTFS] + counts[COUNT_ASSERTS], INT32_MAX);
    double sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        sum += parts[i].rule == rule ? counts[parts[i].count] : 0;
    return code_per_kilobyte(counts, sum);
}

void code_report(struct code_check *code, enum rule rule, enum strength strength,
                 const char *format, ...)
{
    const struct settings *settings = &code->check->settings;
    enum verdict severity = settings->severities[rule];
    if (strength == STRENGTH_WEAK)
        severity = MIN(severity, (enum verdict)settings->minor_severity);
    GString *message = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(message, format, arguments);
    va_end(arguments);
    /* No flag brings FP64 or a printf. */
    const char *guess = strstr(message->str, ": ");
    if (guess && code->has_other_flags && rule != RULE_FP64 && rule != RULE_PRINTF)
        g_string_truncate(message, (size_t)(guess - message->str));
    check_add(code->check, rule, severity, message, METRIC_COUNT, code_figure(rule, code->after),
              CLAMP(100 * (code->cost_ratio - 1), FINDING_COST_MIN, FINDING_COST_MAX));
    code->is_explained |= strength == STRENGTH_FULL && rule_info(rule)->severity == VERDICT_FAIL;
}

enum strength full_if(bool condition)
{
    return condition ? STRENGTH_FULL : STRENGTH_WEAK;
}

bool count_is_new(const struct code_check *code, enum code_count count)
{
    return code->before[count] == 0 && code->after[count] > 0;
}

bool share_multiplies(const struct code_check *code, enum code_count count)
{
    return code_share(code->after, count) >
           SHARE_GROWTH_INTO_LOOP * code_share(code->before, count);
}
