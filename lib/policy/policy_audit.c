/* Finds the parts of a policy that have no effect. */
#include "lib/kernel/gap.h"
#include "lib/policy/policy.h"
#include "lib/policy/section_index.h"

struct audit {
    const struct policy *policy;
    const struct facts *facts;
    GPtrArray *notes;
};

/* For each of the sections, whether it applies to some record. Free the result. */
static bool *find_used(const GArray *sections, const struct section_index *index,
                       const struct audit *audit)
{
    const struct facts *facts = audit->facts;
    static const enum record_kind kinds[] = {RECORD_KERNEL, RECORD_FUNCTION, RECORD_DIAGNOSTIC};
    bool *used = g_new0(bool, sections->len);
    size_t unused_count = sections->len;
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        for (size_t i = 0; unused_count && i < facts_count(facts, kinds[k]); i++) {
            const struct record *record = facts_at(facts, kinds[k], i);
            g_autoptr(GPtrArray) found = section_index_find(index, record);
            for (size_t j = 0; found && j < found->len; j++) {
                const struct section *section = found->pdata[j];
                bool *is_used = &used[section - (const struct section *)sections->data];
                if (*is_used || (section->settings.block_size_argument &&
                                 policy_settings(audit->policy, record).block_size == UNKNOWN))
                    continue;
                *is_used = true;
                unused_count--;
            }
        }
    }
    return used;
}

static void audit_sections(const GArray *sections, const struct section_index *index,
                           const struct audit *audit)
{
    g_autofree bool *used = find_used(sections, index, audit);
    for (size_t i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);
        const char *filter = section->settings.block_size_argument
                                 ? " whose template argument gives a block size"
                             : section->sources ? " of that source"
                             : section->archs   ? " of that architecture"
                                                : "";
        /* It may be there to ignore a file whose kernels could not be read. */
        bool may_name_gap = section->sources && section->settings.ignore == true &&
                            facts_count_gaps(audit->facts, GAP_UNREAD) > 0;
        if (!used[i] && !may_name_gap)
            g_ptr_array_add(audit->notes,
                            g_strdup_printf("%s:%d: the pattern '%s' matches no kernel%s",
                                            audit->policy->label, section->line, section->pattern,
                                            filter));
    }
}

/* The old name is meant to be gone, and so is a new one that a later alias renames again. */
static void audit_aliases(const struct audit *audit)
{
    const struct policy *policy = audit->policy;
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
    for (size_t i = 0; i < policy->aliases->len; i++) {
        const struct alias *alias = &g_array_index(policy->aliases, struct alias, i);
        bool renamed_again = false;
        for (size_t j = i + 1; j < policy->aliases->len && !renamed_again; j++)
            renamed_again = g_str_equal(g_array_index(policy->aliases, struct alias, j).old_pattern,
                                        alias->new_pattern);
        struct section section = {.line = alias->line, .pattern = alias->new_pattern};
        if (!renamed_again)
            g_array_append_val(sections, section);
    }
    g_autoptr(section_index_t) index = section_index_new(sections);
    audit_sections(sections, index, audit);
}

void policy_audit_budgets(const struct policy *policy, const struct facts *facts, GPtrArray *notes)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        bool is_unchecked =
            metric != METRIC_OCCUPANCY && policy->tightest_limits[metric] != UNKNOWN;
        for (size_t i = 0; is_unchecked && i < facts_count(facts, RECORD_KERNEL); i++)
            is_unchecked =
                metric_read_limited(facts_at(facts, RECORD_KERNEL, i), metric) == UNKNOWN;
        if (is_unchecked)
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

static void audit_use(const struct audit *audit)
{
    const struct policy *policy = audit->policy;
    for (const struct gpu *const *gpu = policy->targets; *gpu; gpu++)
        if (!gpu_runs_any(*gpu, audit->facts))
            g_ptr_array_add(audit->notes,
                            g_strdup_printf("%s: no kernel is compiled for the target %s",
                                            policy->label, (*gpu)->name));
    audit_sections(policy->kernels, policy->kernel_index, audit);
    audit_sections(policy->waivers, policy->waiver_index, audit);
    audit_aliases(audit);
}

void policy_audit(const struct policy *policy, const struct facts *facts, const char *today,
                  GPtrArray *notes)
{
    if (facts)
        audit_use(&(struct audit){policy, facts, notes});
    for (size_t i = 0; i < policy->waivers->len; i++) {
        const struct section *waiver = &g_array_index(policy->waivers, struct section, i);
        if (waiver_has_expired(waiver, today))
            g_ptr_array_add(notes, g_strdup_printf("%s:%d: the waiver for '%s' expired on %s",
                                                   policy->label, waiver->line, waiver->pattern,
                                                   waiver->expires));
    }
}
