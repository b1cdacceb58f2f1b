#include "lib/history/uncompiled.h"

#include "lib/base/hash.h"
#include "lib/history/carry.h"
#include "lib/kernel/gap.h"
#include "lib/store/sets.h"
#include "lib/store/source_versions.h"

#include <string.h>

#define REASON "has changed, and has no object any more: it may have failed to compile"

/* The sources that `facts` account for, and their kernels' symbols. */
static GHashTable *list_present(const struct facts *facts)
{
    GHashTable *present = hash_table_of_text(NULL, NULL);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *record = facts_at(facts, kind, i);
            if (record->source)
                g_hash_table_add(present, (char *)record->source);
            if (kind == RECORD_KERNEL && record->symbol)
                g_hash_table_add(present, (char *)record->symbol);
        }
    for (size_t i = 0; i < facts->gaps->len; i++)
        if (facts_gap_at(facts, i)->source)
            g_hash_table_add(present, (char *)facts_gap_at(facts, i)->source);
    return present;
}

static bool is_from_binaries(const struct facts *facts)
{
    return facts_count(facts, RECORD_KERNEL) > 0 &&
           facts_at(facts, RECORD_KERNEL, 0)->tool == TOOL_BINARY;
}

void uncompiled_add_gaps(struct session *session, const struct build *earlier,
                         const struct source_versions *versions, struct facts *facts)
{
    if (!earlier || !versions || facts->failed || !is_from_binaries(facts))
        return;
    g_autoptr(source_versions_t) before = store_load_versions(session, earlier->id);
    g_autoptr(GHashTable) changed = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < versions->paths->len; i++) {
        const char *path = versions->paths->pdata[i];
        size_t suffix =
            g_str_has_suffix(path, CARRY_INPUTS_SUFFIX) ? strlen(CARRY_INPUTS_SUFFIX) : 0;
        if (source_versions_compare(before, versions, path) == SOURCE_CHANGED)
            g_hash_table_add(changed, g_strndup(path, strlen(path) - suffix));
    }
    g_autoptr(GHashTable) present = g_hash_table_size(changed) ? list_present(facts) : NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, changed);
    for (void *source; g_hash_table_iter_next(&iterator, &source, NULL);)
        if (g_hash_table_contains(present, source))
            g_hash_table_iter_remove(&iterator);
    if (g_hash_table_size(changed) == 0)
        return;

    g_autoptr(facts_t) stored = facts_new();
    store_load_set(session, earlier->set_id, stored);
    for (size_t i = 0; i < facts_count(stored, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(stored, RECORD_KERNEL, i);
        if (kernel->source && kernel->symbol && !g_hash_table_contains(present, kernel->symbol) &&
            g_hash_table_remove(changed, kernel->source))
            facts_add_gap(facts, &(struct gap){GAP_UNREAD, kernel->source, REASON, kernel->source,
                                               .kernel_count = UNKNOWN});
    }
}

bool uncompiled_is_suspected(const struct facts *facts)
{
    for (size_t i = 0; i < facts->gaps->len; i++)
        if (g_str_equal(facts_gap_at(facts, i)->reason, REASON))
            return true;
    return false;
}
