/* What a policy says of a record. */
#include "lib/policy/policy.h"

#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"

#include <string.h>

static bool has_limits(const struct settings *settings)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (settings->limits[metric] != UNKNOWN)
            return true;
    return false;
}

bool policy_has_budgets(const struct policy *policy)
{
    for (size_t i = 0; i < policy->kernels->len; i++)
        if (has_limits(&g_array_index(policy->kernels, struct section, i).settings))
            return true;
    return has_limits(&policy->defaults);
}

bool policy_needs_all_records(const struct policy *policy)
{
    return policy->targets[0] || policy->kernels->len || policy->waivers->len ||
           policy->aliases->len || policy_has_budgets(policy);
}

/* "sm_90" takes in "sm_90a". */
static bool arch_matches(const char *pattern, const char *arch)
{
    size_t length = strlen(pattern);
    return kernel_pattern_matches(pattern, arch) ||
           (strncmp(pattern, arch, length) == 0 && g_ascii_isalpha(arch[length]));
}

/* A path is known from different roots in different inputs, so any tail of it may match. */
static bool source_matches(const char *pattern, const char *source)
{
    while (!kernel_pattern_matches(pattern, source)) {
        source = strpbrk(source, "/\\");
        if (!source)
            return false;
        source++;
    }
    return true;
}

static bool any_matches(char *const *patterns, const char *text,
                        bool (*matches)(const char *, const char *))
{
    if (!patterns)
        return true;
    for (; text && *patterns; patterns++)
        if (matches(*patterns, text))
            return true;
    return false;
}

bool section_applies(const struct section *section, const struct record *record)
{
    return any_matches(section->archs, record->arch, arch_matches) &&
           any_matches(section->sources, record->source, source_matches) &&
           (record->name ? kernel_name_matches(record, section->pattern)
                         : kernel_pattern_matches(section->pattern, UNNAMED));
}

static void overlay(int32_t *values, const int32_t *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (others[i] != UNKNOWN)
            values[i] = others[i];
}

struct settings policy_settings(const struct policy *policy, const struct record *record)
{
    struct settings settings = policy->defaults;
    for (size_t i = 0; i < policy->kernels->len; i++) {
        const struct section *section = &g_array_index(policy->kernels, struct section, i);
        if (!section_applies(section, record))
            continue;
        const struct settings *own = &section->settings;
        overlay(&settings.block_size, &own->block_size, 1);
        overlay(&settings.dynamic_smem, &own->dynamic_smem, 1);
        overlay(&settings.ignore, &own->ignore, 1);
        overlay(settings.limits, own->limits, METRIC_COUNT);
        overlay(settings.thresholds, own->thresholds, METRIC_COUNT);
        overlay(settings.severities, own->severities, RULES_MAX);
        overlay(&settings.minor_severity, &own->minor_severity, 1);
    }
    return settings;
}

bool waiver_has_expired(const struct section *waiver, const char *today)
{
    return waiver->expires && today && strcmp(today, waiver->expires) > 0;
}

static bool is_used(const struct section *section, const struct facts *facts)
{
    static const enum record_kind kinds[] = {RECORD_KERNEL, RECORD_FUNCTION, RECORD_DIAGNOSTIC};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        for (size_t i = 0; i < facts_count(facts, kinds[k]); i++)
            if (section_applies(section, facts_at(facts, kinds[k], i)))
                return true;
    return false;
}

static void audit_section(const struct policy *policy, const struct section *section,
                          const struct facts *facts, GPtrArray *notes)
{
    if (!facts || is_used(section, facts))
        return;
    const char *filter = section->sources ? " of that source"
                         : section->archs ? " of that architecture"
                                          : "";
    g_ptr_array_add(notes, g_strdup_printf("%s:%d: the pattern '%s' matches no kernel%s",
                                           policy->label, section->line, section->pattern, filter));
}

/* A budget for a figure that the input never states would otherwise pass in silence. */
static void audit_budgets(const struct policy *policy, const struct facts *facts, GPtrArray *notes)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (metric == METRIC_OCCUPANCY)
            continue;
        bool is_set = policy->defaults.limits[metric] != UNKNOWN, is_stated = false;
        for (size_t i = 0; i < policy->kernels->len; i++)
            is_set |= g_array_index(policy->kernels, struct section, i).settings.limits[metric] !=
                      UNKNOWN;
        for (size_t i = 0; is_set && !is_stated && i < facts_count(facts, RECORD_KERNEL); i++)
            is_stated = metric_read_limited(facts_at(facts, RECORD_KERNEL, i), metric) != UNKNOWN;
        if (is_set && !is_stated)
            g_ptr_array_add(notes, g_strdup_printf("%s: %s was not checked: the input gives no %s",
                                                   policy->label, metric_info(metric)->limit_key,
                                                   metric_info(metric)->unit));
    }
}

bool gpu_runs_any(const struct gpu *gpu, const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const char *arch = facts_at(facts, RECORD_KERNEL, i)->arch;
        if (!arch || gpu_runs(gpu, arch))
            return true;
    }
    return false;
}

void policy_audit(const struct policy *policy, const struct facts *facts, const char *today,
                  GPtrArray *notes)
{
    for (const struct gpu *const *gpu = policy->targets; facts && *gpu; gpu++)
        if (!gpu_runs_any(*gpu, facts))
            g_ptr_array_add(notes, g_strdup_printf("%s: no kernel is compiled for the target %s",
                                                   policy->label, (*gpu)->name));
    if (facts)
        audit_budgets(policy, facts, notes);
    for (size_t i = 0; i < policy->kernels->len; i++)
        audit_section(policy, &g_array_index(policy->kernels, struct section, i), facts, notes);
    for (size_t i = 0; i < policy->waivers->len; i++) {
        const struct section *waiver = &g_array_index(policy->waivers, struct section, i);
        audit_section(policy, waiver, facts, notes);
        if (waiver_has_expired(waiver, today))
            g_ptr_array_add(notes, g_strdup_printf("%s:%d: the waiver for '%s' expired on %s",
                                                   policy->label, waiver->line, waiver->pattern,
                                                   waiver->expires));
    }
    /* The old name is meant to be gone; the alias stays for the history's sake. */
    for (size_t i = 0; i < policy->aliases->len; i++) {
        const struct alias *alias = &g_array_index(policy->aliases, struct alias, i);
        bool renamed_again = false;
        for (size_t j = i + 1; j < policy->aliases->len && !renamed_again; j++)
            renamed_again = g_str_equal(g_array_index(policy->aliases, struct alias, j).old_pattern,
                                        alias->new_pattern);
        struct section section = {.line = alias->line, .pattern = alias->new_pattern};
        if (!renamed_again)
            audit_section(policy, &section, facts, notes);
    }
}
