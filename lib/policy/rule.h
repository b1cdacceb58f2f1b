/* The vocabulary that the policy file and the findings share. */
#pragma once
#include "lib/kernel/metric.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_WARN,
    VERDICT_FAIL,
};

/* The rules that code refers to. After them comes one for each other metric with a threshold. */
enum rule {
    RULE_LAUNCH,
    RULE_OCCUPANCY,
    RULE_SPILLS,
    RULE_LOCAL_MEMORY,
    RULE_BUDGET,
    RULE_DIAGNOSTIC,
    RULE_UNKNOWN_GPU,
    RULE_AMBIGUOUS,
    RULE_TOOLKIT,
    RULE_COVERAGE,
    RULE_BUILD,
    RULE_DRIFT,
    RULE_NOT_JUDGED,
    RULE_TIME,
    /* The rules on instructions. */
    RULE_LOCAL_TRAFFIC,
    RULE_LOOP_CALL,
    RULE_PRINTF,
    RULE_FP64,
    RULE_NARROW_ACCESS,
    RULE_READ_ONLY,
    RULE_TENSOR,
    RULE_ASYNC_COPY,
    RULE_ATOMIC,
    RULE_FENCE,
    RULE_LOOP_STORE,
    RULE_UNROLL,
    RULE_WORK,
    RULE_NAMED_COUNT,
    RULES_MAX = RULE_NAMED_COUNT + METRIC_COUNT,
};

#define FIRST_CODE_RULE RULE_LOCAL_TRAFFIC

struct rule_info {
    const char *name;
    enum verdict severity; /* by default */
    bool configurable;
    const char *description;
    bool is_about_input; /* it says what could not be seen, not that the code got worse */
};

const char *verdict_name(enum verdict verdict);

int rule_count(void);
const struct rule_info *rule_info(enum rule rule);
/* The rule that judges a metric with a threshold. Its name is the metric's key. */
enum rule rule_of_metric(enum metric metric);
