#include "lib/policy/rule.h"

static const struct rule_info named_rules[RULE_NAMED_COUNT] = {
    [RULE_LAUNCH] = {"launch", VERDICT_FAIL, true, "A kernel cannot launch"},
    [RULE_OCCUPANCY] = {"occupancy", VERDICT_FAIL, true, "A kernel's occupancy falls"},
    [RULE_SPILLS] = {"spills", VERDICT_FAIL, true, "Register spills appear or grow"},
    [RULE_LOCAL_MEMORY] = {"local_memory", VERDICT_FAIL, true, "Local memory grows"},
    [RULE_BUDGET] = {"budget", VERDICT_FAIL, true, "A budget of the policy is exceeded"},
    [RULE_DIAGNOSTIC] = {"diagnostic", VERDICT_FAIL, true,
                         "The compiler reports a new error, warning or loss of performance"},
    [RULE_UNKNOWN_GPU] = {"unknown_gpu", VERDICT_WARN, true, "Occupancy cannot be computed", true},
    [RULE_AMBIGUOUS] = {"ambiguous", VERDICT_WARN, true,
                        "The log does not prove whose numbers are whose", true},
    [RULE_TOOLKIT] = {"toolkit", VERDICT_WARN, true, "The CUDA toolkit changed", true},
    [RULE_COVERAGE] = {"coverage", VERDICT_WARN, true, "Much of the build could not be compared",
                       true},
    [RULE_BUILD] = {"build", VERDICT_FAIL, false, "The build failed, or kernels lack their numbers",
                    true},
    [RULE_DRIFT] = {"drift", VERDICT_PASS, false, "Numbers changed at no known cost"},
    [RULE_NOT_JUDGED] = {"not_judged", VERDICT_WARN, true, "Only one of the builds states a figure",
                         true},
    [RULE_TIME] = {"time", VERDICT_FAIL, true, "Measured GPU time grows by the policy's threshold"},
    [RULE_LOCAL_TRAFFIC] = {"local_traffic", VERDICT_FAIL, true, "Hot code uses local memory"},
    [RULE_LOOP_CALL] = {"loop_call", VERDICT_FAIL, true, "A loop gains a call"},
    [RULE_PRINTF] = {"printf", VERDICT_WARN, true, "A kernel gains a printf or an assert"},
    [RULE_FP64] = {"fp64", VERDICT_FAIL, true, "FP64 appears where there was none"},
    [RULE_NARROW_ACCESS] = {"narrow_access", VERDICT_FAIL, true, "Vector accesses narrow"},
    [RULE_READ_ONLY] = {"read_only", VERDICT_WARN, true, "Loads in a loop are no longer read-only"},
    [RULE_TENSOR] = {"tensor", VERDICT_WARN, true, "Tensor-core instructions are lost"},
    [RULE_ASYNC_COPY] = {"async_copy", VERDICT_WARN, true, "Asynchronous copies are lost"},
    [RULE_ATOMIC] = {"atomic", VERDICT_FAIL, true, "Atomics or compare-and-swap enter a loop"},
    [RULE_FENCE] = {"fence", VERDICT_WARN, true, "A memory fence enters a loop"},
    [RULE_LOOP_STORE] = {"loop_store", VERDICT_FAIL, true, "Global stores enter a hot loop"},
    [RULE_UNROLL] = {"unroll", VERDICT_FAIL, true, "A hot loop is no longer unrolled"},
    [RULE_WORK] = {"work", VERDICT_FAIL, true, "Each unit of data takes more instructions"},
};

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "warn", "fail"};
    return names[verdict];
}

struct rule_table {
    struct rule_info rules[RULES_MAX];
    int count;
    enum rule of_metric[METRIC_COUNT];
};

static void *build_table(G_GNUC_UNUSED void *unused)
{
    struct rule_table *table = g_new0(struct rule_table, 1);
    while (table->count < RULE_NAMED_COUNT) {
        table->rules[table->count] = named_rules[table->count];
        table->count++;
    }
    for (const enum metric *metric = metric_headlines(); *metric != METRIC_COUNT; metric++) {
        const struct metric_info *info = metric_info(*metric);
        int rule = 0;
        while (rule < table->count && !g_str_equal(table->rules[rule].name, info->key))
            rule++;
        table->of_metric[*metric] = rule;
        if (rule == table->count && info->has_threshold)
            table->rules[table->count++] = (struct rule_info){
                info->key, VERDICT_FAIL, true,
                g_strdup_printf("%s: worse by the policy's threshold", info->label)};
    }
    return table;
}

static const struct rule_table *get_table(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, build_table, NULL);
}

int rule_count(void)
{
    return get_table()->count;
}

const struct rule_info *rule_info(enum rule rule)
{
    return &get_table()->rules[rule];
}

enum rule rule_of_metric(enum metric metric)
{
    return get_table()->of_metric[metric];
}
