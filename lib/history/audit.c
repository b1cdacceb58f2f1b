#include "lib/history/audit.h"

#include "lib/history/witnesses.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"
#include "lib/store/symbols.h"

#include <string.h>

#define EVEN_SAMPLE_SIZE 64

struct sampler {
    struct session *session;
    int64_t project_id;
    const GPtrArray *families;
    const GArray *members;
    GHashTable *chosen; /* record ids */
};

/* Returns how many of the build's records it found. */
static int choose_named(struct sampler *sampler, const char *family_or_key, const char *pattern)
{
    int found = 0;
    g_autoptr(GArray) symbols =
        store_find_symbols_among(sampler->session, sampler->project_id, family_or_key, pattern);
    /* The newest symbols are the likeliest to be in use. */
    for (size_t i = symbols->len; i-- > 0 && found < WITNESSES_PER_PATTERN;) {
        g_autoptr(GArray) records = store_records_of_symbol(sampler->session, ids_at(symbols, i));
        for (size_t k = 0; k < records->len; k++)
            if (ids_contain(sampler->members, ids_at(records, k))) {
                g_hash_table_add(sampler->chosen, ID_KEY(ids_at(records, k)));
                found++;
            }
    }
    return found;
}

static void choose_for_pattern(struct sampler *sampler, const char *pattern)
{
    g_autofree char *family_pattern = g_strndup(pattern, strcspn(pattern, "<("));
    int found = choose_named(sampler, pattern, pattern);
    for (size_t i = 0; i < sampler->families->len && found < WITNESSES_PER_PATTERN; i++) {
        const char *family = sampler->families->pdata[i];
        struct kernel_name name = {"", "", "", family};
        if (kernel_name_matches(&(struct record){.name = &name}, family_pattern))
            found += choose_named(sampler, family, pattern);
    }
}

static void search_for_each_pattern(struct session *session, int64_t project_id,
                                    const GArray *members, const struct policy *policy,
                                    GHashTable *chosen)
{
    g_autoptr(GPtrArray) families = store_list_families(session, project_id);
    struct sampler sampler = {session, project_id, families, members, chosen};
    for (size_t i = 0; i < policy->kernels->len; i++)
        choose_for_pattern(&sampler, g_array_index(policy->kernels, struct section, i).pattern);
    for (size_t i = 0; i < policy->waivers->len; i++)
        choose_for_pattern(&sampler, g_array_index(policy->waivers, struct section, i).pattern);
    for (size_t i = 0; i < policy->aliases->len; i++)
        choose_for_pattern(&sampler, g_array_index(policy->aliases, struct alias, i).new_pattern);
}

bool audit_passes_on_sample(struct session *session, const struct build *build,
                            const struct policy *policy)
{
    g_autoptr(GArray) members = store_set_members(session, build->set_id);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < members->len; i += (members->len / EVEN_SAMPLE_SIZE) | 1)
        g_hash_table_add(chosen, ID_KEY(ids_at(members, i)));
    g_autoptr(GHashTable) used_lines = g_hash_table_new(NULL, NULL);
    if (!witnesses_choose(session, build->project_id, members, policy, chosen, used_lines))
        search_for_each_pattern(session, build->project_id, members, policy, chosen);

    g_autoptr(GArray) ids = ids_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, chosen);
    for (void *id; g_hash_table_iter_next(&iterator, &id, NULL);)
        ids_add(ids, (int64_t)GPOINTER_TO_SIZE(id));
    ids_sort(ids);
    g_autoptr(facts_t) sample = facts_new();
    store_load_records(session, ids, sample);
    return policy_is_all_used(policy, sample, used_lines);
}
