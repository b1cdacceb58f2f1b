#include "lib/policy/rule.h"

static const struct rule_info rules[RULE_COUNT] = {
    [RULE_LAUNCH] = {"launch", VERDICT_FAIL, true, "A kernel cannot launch"},
    [RULE_OCCUPANCY] = {"occupancy", VERDICT_FAIL, true, "A kernel's occupancy falls"},
    [RULE_SPILLS] = {"spills", VERDICT_FAIL, true, "Register spills appear or grow"},
    [RULE_LOCAL_MEMORY] = {"local_memory", VERDICT_FAIL, true, "Local memory grows"},
    [RULE_REGISTERS] = {"registers", VERDICT_FAIL, true, "Registers grow by the set threshold"},
    [RULE_BUDGET] = {"budget", VERDICT_FAIL, true, "A budget of the policy is exceeded"},
    [RULE_DIAGNOSTIC] = {"diagnostic", VERDICT_FAIL, true,
                         "The compiler reports a new error or loss of performance"},
    [RULE_UNKNOWN_GPU] = {"unknown_gpu", VERDICT_WARN, true, "Occupancy cannot be computed"},
    [RULE_AMBIGUOUS] = {"ambiguous", VERDICT_WARN, true,
                        "The log does not prove whose numbers are whose"},
    [RULE_TOOLKIT] = {"toolkit", VERDICT_WARN, true, "The CUDA toolkit changed"},
    [RULE_COVERAGE] = {"coverage", VERDICT_WARN, true, "Much of the build could not be compared"},
    [RULE_BUILD] = {"build", VERDICT_FAIL, false,
                    "The build failed, or kernels lack their numbers"},
    [RULE_DRIFT] = {"drift", VERDICT_PASS, false, "Numbers changed at no known cost"},
};

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "warn", "fail"};
    return names[verdict];
}

const struct rule_info *rule_info(enum rule rule)
{
    return &rules[rule];
}
