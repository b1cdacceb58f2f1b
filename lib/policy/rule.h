/* The vocabulary that the policy file and the findings share. */
#pragma once
#include "lib/kernel/metric.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_WARN,
    VERDICT_FAIL,
};

enum rule {
    RULE_LAUNCH,
    RULE_OCCUPANCY,
    RULE_SPILLS,
    RULE_LOCAL_MEMORY,
    RULE_REGISTERS,
    RULE_BUDGET,
    RULE_DIAGNOSTIC,
    RULE_UNKNOWN_GPU,
    RULE_AMBIGUOUS,
    RULE_TOOLKIT,
    RULE_COVERAGE,
    RULE_BUILD,
    RULE_DRIFT,
    RULE_COUNT,
};

struct rule_info {
    const char *name;
    enum verdict severity; /* by default */
    bool configurable;
    const char *description;
};

const char *verdict_name(enum verdict verdict);
const struct rule_info *rule_info(enum rule rule);
