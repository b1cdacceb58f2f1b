#include "lib/verdict/configurations.h"

#include "lib/base/hash.h"
#include "lib/kernel/usage.h"

static void add_configuration(GHashTable *names, const struct record *record)
{
    if (record && build_configuration(record))
        g_hash_table_add(names, (char *)build_configuration(record));
}

void soften_new_configurations(struct comparison *comparison, const GArray *kernel_matches)
{
    /* A folder's only configuration has no name until a second one appears. */
    g_autoptr(GHashTable) known = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < kernel_matches->len; i++) {
        const struct match *match = &g_array_index(kernel_matches, struct match, i);
        add_configuration(known, match->before);
        add_configuration(known, match->before ? match->after : NULL);
    }
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = &g_array_index(comparison->changes, struct change, i);
        const char *name = change->match.before ? NULL : build_configuration(change->match.after);
        for (guint j = 0; name && !g_hash_table_contains(known, name) && j < change->findings->len;
             j++)
            if (finding_is_of(finding_at(change->findings, j), RULE_SPILLS))
                finding_soften(finding_at(change->findings, j), "the configuration is new");
    }
}

bool configurations_need_all_records(const struct judge_request *request)
{
    g_autoptr(GHashTable) known = hash_table_of_text(NULL, NULL);
    for (size_t i = 0; i < facts_count(request->before, RECORD_KERNEL); i++)
        add_configuration(known, facts_at(request->before, RECORD_KERNEL, i));
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        for (size_t i = 0; i < facts_count(request->after, kind); i++) {
            const struct record *record = facts_at(request->after, kind, i);
            const char *name = build_configuration(record);
            if (name && usage_is_spilling(record) && !g_hash_table_contains(known, name))
                return true;
        }
    }
    return false;
}
