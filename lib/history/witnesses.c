#include "lib/history/witnesses.h"

#include "lib/policy/section_index.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/symbol_scan.h"

#define PATTERNS_WORTH_A_SCAN 32

struct want {
    int line;       /* in the policy */
    bool is_choosy; /* it asks for more than a name, which only a record can show */
    int count;      /* of further witnesses */
};

struct scan {
    struct session *session;
    const GArray *members;
    const struct section_index *index;
    GArray *wants; /* one for each section of the index, by its line there */
    GHashTable *chosen, *used_lines;
};

/* A symbol has no architecture or source, so the section is tried by its pattern alone. */
static void add_pattern(GArray *sections, GArray *wants, const struct section *given)
{
    struct section section = {.line = (int)sections->len, .pattern = given->pattern};
    bool is_choosy = given->archs || given->sources || given->settings.block_size_argument;
    struct want want = {given->line, is_choosy, is_choosy ? WITNESSES_PER_PATTERN : 1};
    g_array_append_val(sections, section);
    g_array_append_val(wants, want);
}

static struct want *want_of(const struct scan *scan, const struct section *section)
{
    return &g_array_index(scan->wants, struct want, section->line);
}

static bool is_wanted(const struct scan *scan, const GPtrArray *sections)
{
    for (size_t i = 0; sections && i < sections->len; i++)
        if (want_of(scan, sections->pdata[i])->count > 0)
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
        for (size_t k = 0; k < sections->len; k++) {
            struct want *want = want_of(scan, sections->pdata[k]);
            want->count--;
            if (want->is_choosy)
                g_hash_table_add(scan->chosen, ID_KEY(ids_at(records, i)));
            else
                g_hash_table_add(scan->used_lines, GINT_TO_POINTER(want->line));
        }
    }
}

bool witnesses_choose(struct session *session, int64_t project_id, const GArray *members,
                      const struct policy *policy, GHashTable *chosen, GHashTable *used_lines)
{
    size_t count = policy->kernels->len + policy->waivers->len + policy->aliases->len;
    if (count < PATTERNS_WORTH_A_SCAN)
        return false;
    g_autoptr(GArray) sections = g_array_sized_new(false, false, sizeof(struct section), count);
    g_autoptr(GArray) wants = g_array_new(false, false, sizeof(struct want));
    for (size_t i = 0; i < policy->kernels->len; i++)
        add_pattern(sections, wants, &g_array_index(policy->kernels, struct section, i));
    for (size_t i = 0; i < policy->waivers->len; i++)
        add_pattern(sections, wants, &g_array_index(policy->waivers, struct section, i));
    for (size_t i = 0; i < policy->aliases->len; i++) {
        const struct alias *alias = &g_array_index(policy->aliases, struct alias, i);
        add_pattern(sections, wants, &(struct section){alias->line, alias->new_pattern});
    }
    g_autoptr(section_index_t) index = section_index_new(sections);
    store_scan_symbols(session, project_id, visit_symbol,
                       &(struct scan){session, members, index, wants, chosen, used_lines});
    return true;
}
