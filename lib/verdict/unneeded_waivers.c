#include "lib/verdict/unneeded_waivers.h"

#include "lib/kernel/diagnostic.h"
#include "lib/kernel/packed_code.h"
#include "lib/policy/section_index.h"
#include "lib/verdict/code_rules.h"

/* One build cannot show what a figure was before it got worse. So a ceiling counts as in use while
 * the figure is at least this share of it, which allows for a margin left on purpose. */
#define NEAR_CEILING 0.8

enum use {
    USE_NO_KERNEL,
    USE_NONE,
    USE_SOME,
};

static bool is_near(int32_t value, int32_t ceiling)
{
    return value == UNKNOWN || value >= NEAR_CEILING * ceiling;
}

static bool uses_ceiling(struct assessor *assessor, const struct record *record, enum metric metric,
                         int32_t ceiling)
{
    if (metric == METRIC_OCCUPANCY) {
        struct assessment now = assessor_assess_briefly(assessor, record);
        return record->kind == RECORD_KERNEL &&
               (!now.gpu || is_near(ceiling, (int32_t)(now.occupancy.fraction * OCCUPANCY_FULL)));
    }
    int32_t value = metric_read_limited(record, metric);
    if (value == UNKNOWN)
        return record->kind == RECORD_KERNEL;
    /* These are usually 0, so any amount may be what was accepted. */
    return metric == METRIC_SPILLS || metric == METRIC_LOCAL_MEMORY ? value > 0
                                                                    : is_near(value, ceiling);
}

static bool is_needed_by(struct assessor *assessor, const struct section *waiver,
                         const struct record *record)
{
    if (record->kind == RECORD_DIAGNOSTIC)
        return waiver->diagnostics && g_strv_contains((const char *const *)waiver->diagnostics,
                                                      diagnostic_kind_id(record));
    /* A binary holds no diagnostics, so their absence shows nothing. */
    if (waiver->diagnostics && record->tool == TOOL_BINARY)
        return true;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        int32_t ceiling = waiver->settings.limits[metric];
        if (ceiling != UNKNOWN && uses_ceiling(assessor, record, metric, ceiling))
            return true;
    }
    for (int rule = FIRST_CODE_RULE; record->kind == RECORD_KERNEL && rule < RULE_NAMED_COUNT;
         rule++) {
        int32_t ceiling = waiver->code_ceilings[rule];
        if (ceiling != UNKNOWN && is_near(code_rule_figure(rule, record), ceiling))
            return true;
    }
    return false;
}

static void find_uses(struct assessor *assessor, const struct record *record, enum use *uses)
{
    const struct policy *policy = assessor_policy(assessor);
    g_autoptr(GPtrArray) waivers = section_index_find(policy->waiver_index, record);
    for (size_t i = 0; waivers && i < waivers->len; i++) {
        const struct section *waiver = waivers->pdata[i];
        enum use *use = &uses[waiver - (const struct section *)policy->waivers->data];
        if (*use != USE_SOME)
            *use = is_needed_by(assessor, waiver, record) ? USE_SOME : USE_NONE;
    }
}

void waivers_note_unneeded(const struct policy *policy, const struct facts *facts, GPtrArray *notes)
{
    static const enum record_kind kinds[] = {RECORD_KERNEL, RECORD_FUNCTION, RECORD_DIAGNOSTIC};
    g_autofree enum use *uses = g_new0(enum use, policy->waivers->len + 1);
    /* Occupancy may have been accepted on any one of the targets. */
    const struct gpu *const *target = policy->targets;
    do {
        g_autoptr(assessor_t) assessor =
            assessor_new(policy, &(struct launch_overrides){*target, UNKNOWN, UNKNOWN});
        for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
            for (size_t i = 0; i < facts_count(facts, kinds[k]); i++)
                find_uses(assessor, facts_at(facts, kinds[k], i), uses);
    } while (*target && *++target);
    for (size_t i = 0; i < policy->waivers->len; i++) {
        const struct section *waiver = &g_array_index(policy->waivers, struct section, i);
        if (uses[i] == USE_NONE)
            g_ptr_array_add(notes,
                            g_strdup_printf("%s:%d: the waiver for '%s' is no longer needed as it "
                                            "stands: no kernel comes near what it accepts",
                                            policy->label, waiver->line, waiver->pattern));
    }
}
