#include "lib/history/witnesses.h"

#include "lib/policy/section_index.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/symbol_scan.h"

#define PATTERNS_WORTH_A_SCAN 32

struct scan {
    struct session *session;
    const GArray *members;
    const struct section_index *index;
    int *wanted_counts; /* of further witnesses, by a section's line */
    GHashTable *chosen;
};

/* A symbol has no architecture or source, so the section is tried by its pattern alone. One record
 * then settles it, unless the section asks for more than a name. */
static void add_pattern(GArray *sections, GArray *wanted_counts, const struct section *given)
{
    struct section section = {.line = (int)sections->len, .pattern = given->pattern};
    bool is_choosy = given->archs || given->sources || given->settings.block_size_argument;
    int wanted = is_choosy ? WITNESSES_PER_PATTERN : 1;
    g_array_append_val(sections, section);
    g_array_append_val(wanted_counts, wanted);
}

static bool is_wanted(const struct scan *scan, const GPtrArray *sections)
{
    for (size_t i = 0; sections && i < sections->len; i++)
        if (scan->wanted_counts[((const struct section *)sections->pdata[i])->line] > 0)
            return true;
    return false;
}

static void visit_symbol(int64_t symbol_id, const struct record *named, void *data)
{
    struct scan *scan = data;
    g_autoptr(GPtrArray) sections = section_index_find(scan->index, named);
    if (!is_wanted(scan, sections))
        return;
    g_autoptr(GArray) records = store_records_of_symbol(scan->session, symbol_id);
    for (size_t i = 0; i < records->len && is_wanted(scan, sections); i++) {
        if (!ids_contain(scan->members, ids_at(records, i)))
            continue;
        g_hash_table_add(scan->chosen, ID_KEY(ids_at(records, i)));
        for (size_t k = 0; k < sections->len; k++)
            scan->wanted_counts[((const struct section *)sections->pdata[k])->line]--;
    }
}

bool witnesses_choose(struct session *session, int64_t project_id, const GArray *members,
                      const struct policy *policy, GHashTable *chosen)
{
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
    g_autoptr(GArray) wanted_counts = g_array_new(false, false, sizeof(int));
    for (size_t i = 0; i < policy->kernels->len; i++)
        add_pattern(sections, wanted_counts, &g_array_index(policy->kernels, struct section, i));
    for (size_t i = 0; i < policy->waivers->len; i++)
        add_pattern(sections, wanted_counts, &g_array_index(policy->waivers, struct section, i));
    for (size_t i = 0; i < policy->aliases->len; i++)
        add_pattern(sections, wanted_counts,
                    &(struct section){
                        .pattern = g_array_index(policy->aliases, struct alias, i).new_pattern});
    if (sections->len < PATTERNS_WORTH_A_SCAN)
        return false;
    g_autoptr(section_index_t) index = section_index_new(sections);
    store_scan_symbols(
        session, project_id, visit_symbol,
        &(struct scan){session, members, index, (int *)(void *)wanted_counts->data, chosen});
    return true;
}
