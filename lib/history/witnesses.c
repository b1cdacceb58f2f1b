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
    int *found_counts; /* by a section's line */
    GHashTable *chosen;
};

/* A symbol has no architecture or source, so the section is tried by its pattern alone. */
static void add_pattern(GArray *sections, char *pattern)
{
    struct section section = {.line = (int)sections->len, .pattern = pattern};
    g_array_append_val(sections, section);
}

static bool is_wanted(const struct scan *scan, const GPtrArray *sections)
{
    for (size_t i = 0; sections && i < sections->len; i++)
        if (scan->found_counts[((const struct section *)sections->pdata[i])->line] <
            WITNESSES_PER_PATTERN)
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
    for (size_t i = 0; i < records->len; i++) {
        if (!ids_contain(scan->members, ids_at(records, i)))
            continue;
        g_hash_table_add(scan->chosen, ID_KEY(ids_at(records, i)));
        for (size_t k = 0; k < sections->len; k++)
            scan->found_counts[((const struct section *)sections->pdata[k])->line]++;
    }
}

bool witnesses_choose(struct session *session, int64_t project_id, const GArray *members,
                      const struct policy *policy, GHashTable *chosen)
{
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section));
    for (size_t i = 0; i < policy->kernels->len; i++)
        add_pattern(sections, g_array_index(policy->kernels, struct section, i).pattern);
    for (size_t i = 0; i < policy->waivers->len; i++)
        add_pattern(sections, g_array_index(policy->waivers, struct section, i).pattern);
    for (size_t i = 0; i < policy->aliases->len; i++)
        add_pattern(sections, g_array_index(policy->aliases, struct alias, i).new_pattern);
    if (sections->len < PATTERNS_WORTH_A_SCAN)
        return false;
    g_autoptr(section_index_t) index = section_index_new(sections);
    g_autofree int *found_counts = g_new0(int, sections->len);
    store_scan_symbols(session, project_id, visit_symbol,
                       &(struct scan){session, members, index, found_counts, chosen});
    return true;
}
