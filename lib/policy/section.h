/* What one section of a policy says, and which architectures it is for. */
#pragma once
#include "lib/policy/rule.h"

/* What patterns call a kernel whose log gives no name. */
#define UNNAMED "(unnamed)"

/* What holds for one kernel. A number that is not set is UNKNOWN. */
struct settings {
    int32_t block_size;
    /* Counting from 1, the template argument that `block_size` is to be multiplied by; 0 for none.
     * policy_settings has done that. */
    int32_t block_size_argument;
    int32_t dynamic_smem;
    int32_t ignore;
    /* Both are fractions, in parts of OCCUPANCY_FULL. */
    int32_t min_time_share;           /* of GPU time, below which a kernel only warns */
    int32_t time_threshold;           /* the measured slowdown that fails */
    int32_t limits[METRIC_COUNT];     /* budgets; in a waiver, its ceilings */
    int32_t thresholds[METRIC_COUNT]; /* the worsening from which a rule applies in full */
    int32_t severities[RULES_MAX];    /* enum verdict */
    int32_t minor_severity;           /* of a worsening below its threshold */
};

/* A [kernel] or [waiver] section. */
struct section {
    int line;
    char *pattern;
    char **archs;   /* NULL for any */
    char **sources; /* NULL for any */
    struct settings settings;
    /* Waivers only. */
    char *reason;
    char *expires;                           /* the last day it holds, or NULL */
    char **diagnostics;                      /* the kinds it accepts, or NULL */
    int32_t code_ceilings[RULE_NAMED_COUNT]; /* for the rules on instructions; UNKNOWN if unset */
};

/* Reads a list such as "sm_80, sm_9*". Free it with g_strfreev. */
char **archs_parse(const char *text, GError **error);
/* NULL `patterns` include everything. */
bool archs_include(char *const *patterns, const char *arch);
