#include "lib/history/carry.h"

#include "lib/base/commit.h"
#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/match/match.h"
#include "lib/store/sets.h"

#include <string.h>

static GHashTable *collect_sources(const struct facts *facts)
{
    GHashTable *sources = hash_table_of_text(NULL, NULL);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++)
            if (facts_at(facts, kind, i)->source)
                g_hash_table_add(sources, (char *)facts_at(facts, kind, i)->source);
    return sources;
}

/* The records of a kind that are not from one of these files. */
static GPtrArray *records_outside(const struct facts *facts, enum record_kind kind,
                                  GHashTable *sources)
{
    GPtrArray *records = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(facts, kind); i++) {
        struct record *record = facts_at(facts, kind, i);
        if (!record->source || !g_hash_table_contains(sources, record->source))
            g_ptr_array_add(records, record);
    }
    return records;
}

/* A log and the launcher may spell one file's folder differently. */
static bool may_share_a_file(const struct record *left, const struct record *right)
{
    return !left->source || !right->source ||
           strcmp(basename(left->source), basename(right->source)) == 0;
}

struct carrier {
    struct facts *facts;
    const struct facts *earlier;
    const struct policy *policy;
    GHashTable *fresh_sources;
    GHashTable *earlier_sources;
    GHashTable *superseded;         /* records of `earlier` */
    GHashTable *superseded_symbols; /* their symbols */
};

/* Where the input does not name a kernel's file, matching a fresh kernel is the only sign that an
 * earlier one was compiled again. */
static void find_superseded(struct carrier *carrier, enum record_kind kind,
                            const GPtrArray *earlier)
{
    g_autoptr(GPtrArray) fresh = records_outside(carrier->facts, kind, carrier->earlier_sources);
    g_autoptr(GArray) matches = match_records(earlier, fresh, carrier->policy);
    for (size_t i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after || !may_share_a_file(match->before, match->after))
            continue;
        g_hash_table_add(carrier->superseded, (void *)match->before);
        if (match->before->symbol)
            g_hash_table_add(carrier->superseded_symbols, (char *)match->before->symbol);
    }
}

static bool still_holds(const struct carrier *carrier, const struct record *record)
{
    if (record->kind == RECORD_MODULE)
        return record->source != NULL;
    if (record->kind == RECORD_DIAGNOSTIC)
        return !record->symbol ||
               !g_hash_table_contains(carrier->superseded_symbols, record->symbol);
    return !g_hash_table_contains(carrier->superseded, record);
}

static void carry_kind(struct carrier *carrier, enum record_kind kind)
{
    g_autoptr(GPtrArray) candidates =
        records_outside(carrier->earlier, kind, carrier->fresh_sources);
    if (kind == RECORD_KERNEL || kind == RECORD_FUNCTION)
        find_superseded(carrier, kind, candidates);
    for (size_t i = 0; i < candidates->len; i++) {
        if (!still_holds(carrier, candidates->pdata[i]))
            continue;
        struct record *copy = facts_add(carrier->facts, candidates->pdata[i]);
        copy->carried = true;
        copy->shard = NULL;
        copy->id = 0;
    }
}

bool carry_forward(struct session *session, const struct build *from, const struct policy *policy,
                   struct facts *facts, GError **error)
{
    if (!kernel_names_assign(facts, error))
        return false;
    struct facts *earlier = facts_new();
    facts_own(facts, earlier, (GDestroyNotify)facts_free);
    store_load_set(session, from->set_id, earlier);

    g_autoptr(GHashTable) fresh_sources = collect_sources(facts);
    g_autoptr(GHashTable) earlier_sources = collect_sources(earlier);
    g_autoptr(GHashTable) superseded = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) superseded_symbols = hash_table_of_text(NULL, NULL);
    struct carrier carrier = {facts,      earlier,           policy, fresh_sources, earlier_sources,
                              superseded, superseded_symbols};
    size_t fresh_count = facts_count(facts, RECORD_KERNEL);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        carry_kind(&carrier, kind);
    if (!facts->toolkit)
        facts->toolkit = facts_label(facts, from->toolkit);
    facts_note(facts, "The build is partial: %zu records were carried forward from %.*s.",
               facts_count(facts, RECORD_KERNEL) - fresh_count, SHOWN_COMMIT(from->commit));
    return true;
}
