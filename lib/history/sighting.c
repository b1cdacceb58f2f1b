#include "lib/history/sighting.h"

#include "lib/base/commit.h"
#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/match/match.h"
#include "lib/store/ids.h"
#include "lib/store/rows.h"
#include "lib/store/sets.h"

struct finder {
    const struct sighting_request *request;
    const struct timeline *timeline; /* NULL until it is needed */
    int baseline_position;
    GHashTable *surplus;  /* from a name and architecture to how many more the new build has */
    GHashTable *stored;   /* the same, to how many of the new build's have a row */
    struct facts *past;   /* every earlier record of the names in question */
    GHashTable *vanished; /* from one of those to the position of its last build */
};

static guint hash_name_and_arch(const void *key)
{
    const struct record *record = key;
    return (guint)hash_text(record->name ? record->name->short_name : NULL,
                            hash_text(record->arch, 0));
}

static gboolean same_name_and_arch(const void *left_record, const void *right_record)
{
    const struct record *left = left_record, *right = right_record;
    return g_strcmp0(left->arch, right->arch) == 0 &&
           g_strcmp0(left->name ? left->name->short_name : NULL,
                     right->name ? right->name->short_name : NULL) == 0;
}

static int count_of(GHashTable *counts, const struct record *record)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, record));
}

static void count_up(GHashTable *counts, const struct record *record, int change)
{
    int count = count_of(counts, record) + change;
    if (count)
        g_hash_table_insert(counts, (void *)record, GINT_TO_POINTER(count));
    else
        g_hash_table_remove(counts, record);
}

static void count_records(GHashTable *counts, const struct facts *facts, enum record_kind kind,
                          int change)
{
    for (size_t i = 0; i < facts_count(facts, kind); i++)
        count_up(counts, facts_at(facts, kind, i), change);
}

static void load_timeline(struct finder *finder)
{
    const struct sighting_request *request = finder->request;
    finder->timeline = request->timeline;
    if (!finder->timeline) {
        struct timeline *timeline = store_load_timeline(request->session, request->baseline, 0);
        facts_own(finder->past, timeline, (GDestroyNotify)timeline_free);
        finder->timeline = timeline;
    }
    finder->baseline_position = timeline_position(finder->timeline, request->baseline->id);
}

/* The presences of these symbols up to the baseline, or NULL if none has ended. */
static GArray *load_presences(struct finder *finder, const GArray *symbol_ids)
{
    if (!finder->timeline)
        load_timeline(finder);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct presence));
    bool any_ended = false;
    for (size_t i = 0; i < symbol_ids->len; i++) {
        g_autoptr(GArray) some =
            store_load_presences(finder->request->session, finder->timeline, ids_at(symbol_ids, i));
        for (size_t k = 0; k < some->len; k++) {
            struct presence presence = g_array_index(some, struct presence, k);
            if (presence.first <= finder->baseline_position)
                g_array_append_val(all, presence);
            any_ended |= presence.last < finder->baseline_position;
        }
    }
    return any_ended ? g_steal_pointer(&all) : NULL;
}

/* An array of presences for each name that the new build has more of, and that had a record before.
 */
static GPtrArray *load_pasts(struct finder *finder)
{
    struct session *session = finder->request->session;
    GPtrArray *pasts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) families = hash_table_of_text(NULL, (GDestroyNotify)g_hash_table_unref);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, finder->surplus);
    for (void *key, *surplus; g_hash_table_iter_next(&iterator, &key, &surplus);) {
        const struct record *kernel = key;
        if (GPOINTER_TO_INT(surplus) < 0 || !kernel->name)
            continue;
        GHashTable *members = g_hash_table_lookup(families, kernel->name->family);
        if (!members) {
            members = store_family_symbols(session, finder->request->baseline->project_id,
                                           kernel->name->family);
            g_hash_table_insert(families, (char *)kernel->name->family, members);
        }
        const GArray *symbol_ids = g_hash_table_lookup(members, kernel->name->short_name);
        int64_t rows = 0;
        for (size_t i = 0; symbol_ids && i < symbol_ids->len; i++)
            rows += store_count_kernel_rows(session, ids_at(symbol_ids, i), kernel->arch);
        if (rows <= (kernel->id ? count_of(finder->stored, kernel) : 0))
            continue;
        GArray *presences = load_presences(finder, symbol_ids);
        if (presences)
            g_ptr_array_add(pasts, presences);
        g_hash_table_remove(members, kernel->name->short_name);
    }
    return pasts;
}

/* A kernel's record, and the builds that have it. */
struct stay {
    const struct record *record;
    int first;
    int last;
};

static bool same_kernel(const struct record *left, const struct record *right)
{
    return g_strcmp0(left->arch, right->arch) == 0 && g_strcmp0(left->source, right->source) == 0 &&
           g_str_equal(left->name->key, right->name->key) &&
           g_strcmp0(record_configuration(left), record_configuration(right)) == 0;
}

/* Whether a later record of the name took the place of `ended`, as opposed to being the next
 * version of an overload that stood beside it. */
static bool succeeds(const struct stay *later, const struct stay *ended, const GArray *stays)
{
    if (later->first <= ended->last || g_strcmp0(later->record->arch, ended->record->arch) != 0)
        return false;
    for (size_t i = 0; i < stays->len && !same_kernel(later->record, ended->record); i++) {
        const struct stay *beside = &g_array_index(stays, struct stay, i);
        if (beside->first <= ended->last && ended->last <= beside->last &&
            same_kernel(beside->record, later->record))
            return false;
    }
    return true;
}

static void find_vanished(struct finder *finder, const GArray *presences, GHashTable *by_id)
{
    g_autoptr(GArray) stays = g_array_new(false, false, sizeof(struct stay));
    for (size_t i = 0; i < presences->len; i++) {
        const struct presence *presence = &g_array_index(presences, struct presence, i);
        struct stay stay = {g_hash_table_lookup(by_id, ID_KEY(presence->record_id)),
                            presence->first, presence->last};
        if (stay.record && count_of(finder->surplus, stay.record) > 0)
            g_array_append_val(stays, stay);
    }
    for (size_t i = 0; i < stays->len; i++) {
        const struct stay *stay = &g_array_index(stays, struct stay, i);
        bool has_vanished = stay->last < finder->baseline_position;
        for (size_t k = stays->len; k-- > 0 && has_vanished;)
            has_vanished = !succeeds(&g_array_index(stays, struct stay, k), stay, stays);
        if (has_vanished)
            g_hash_table_insert(finder->vanished, (void *)stay->record,
                                GINT_TO_POINTER(stay->last));
    }
}

static void find_all_vanished(struct finder *finder)
{
    g_autoptr(GPtrArray) pasts = load_pasts(finder);
    g_autoptr(GArray) ids = ids_new();
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < pasts->len; i++) {
        const GArray *presences = pasts->pdata[i];
        for (size_t k = 0; k < presences->len; k++) {
            int64_t id = g_array_index(presences, struct presence, k).record_id;
            if (g_hash_table_insert(by_id, ID_KEY(id), NULL))
                ids_add(ids, id);
        }
    }
    ids_sort(ids);
    store_load_records(finder->request->session, ids, finder->past);
    for (size_t i = 0; i < facts_count(finder->past, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(finder->past, RECORD_KERNEL, i);
        g_hash_table_insert(by_id, ID_KEY(kernel->id), kernel);
    }
    for (size_t i = 0; i < pasts->len; i++)
        find_vanished(finder, pasts->pdata[i], by_id);
}

/* Of the vanished kernels, those that match one for which the baseline has no sure match. */
static GPtrArray *choose_returned(const struct finder *finder)
{
    const struct sighting_request *request = finder->request;
    g_autoptr(GPtrArray) before = facts_list(request->before, RECORD_KERNEL);
    g_autoptr(GPtrArray) after = facts_list(request->after, RECORD_KERNEL);
    g_autoptr(GArray) with_baseline = match_records(before, after, request->policy);
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    for (size_t i = 0; i < with_baseline->len; i++) {
        const struct match *match = &g_array_index(with_baseline, struct match, i);
        if (match->after && (!match->before || match->doubtful))
            g_ptr_array_add(unmatched, (void *)match->after);
    }
    g_autoptr(GPtrArray) vanished = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(finder->past, RECORD_KERNEL); i++)
        if (g_hash_table_contains(finder->vanished, facts_at(finder->past, RECORD_KERNEL, i)))
            g_ptr_array_add(vanished, facts_at(finder->past, RECORD_KERNEL, i));

    g_autoptr(GArray) with_vanished = match_records(vanished, unmatched, request->policy);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    GPtrArray *returned = g_ptr_array_new();
    for (size_t i = 0; i < with_vanished->len; i++) {
        const struct match *match = &g_array_index(with_vanished, struct match, i);
        if (match->before && match->after && match->tier <= MATCH_PARAMETERS &&
            g_hash_table_add(chosen, (void *)match->before))
            g_ptr_array_add(returned, (void *)match->before);
    }
    return returned;
}

static void add_sighting(const struct finder *finder, const struct record *record, GArray *ids)
{
    facts_add(finder->request->before, record);
    ids_add(ids, record->id);
}

/* Adds the device functions and diagnostics that left after the build at `position` and are back.
 */
static void add_companions(const struct finder *finder, int position, GArray *ids)
{
    static const enum record_kind kinds[] = {RECORD_FUNCTION, RECORD_DIAGNOSTIC};
    const struct sighting_request *request = finder->request;
    const struct moment *moment = &finder->timeline->moments[position];
    struct facts *left = facts_new();
    facts_own(finder->past, left, (GDestroyNotify)facts_free);
    g_autoptr(facts_t) came = facts_new();
    store_load_difference(request->session, moment[0].set_id, moment[1].set_id, left, came);
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_autoptr(GHashTable) surplus = g_hash_table_new(hash_name_and_arch, same_name_and_arch);
        count_records(surplus, request->after, kinds[k], 1);
        count_records(surplus, request->before, kinds[k], -1);
        count_records(surplus, came, kinds[k], -1);
        g_autoptr(GPtrArray) back = g_ptr_array_new();
        for (size_t i = 0; i < facts_count(left, kinds[k]); i++)
            if (count_of(surplus, facts_at(left, kinds[k], i)) > 0)
                g_ptr_array_add(back, facts_at(left, kinds[k], i));
        for (size_t i = 0; i < back->len; i++)
            add_sighting(finder, back->pdata[i], ids);
    }
}

static int last_position(const struct finder *finder, const struct record *vanished)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(finder->vanished, vanished));
}

static char *describe(const struct finder *finder, const GPtrArray *returned)
{
    const struct record *first = returned->pdata[0];
    const char *commit = finder->timeline->moments[last_position(finder, first)].commit;
    return returned->len == 1
               ? g_strdup_printf("the baseline lacks %s, so it was judged against its last "
                                 "sighting, in %.*s",
                                 first->name->short_name, SHOWN_COMMIT(commit))
               : g_strdup_printf("the baseline lacks %u kernels that were each judged against "
                                 "their last sighting, such as %s in %.*s",
                                 returned->len, first->name->short_name, SHOWN_COMMIT(commit));
}

GArray *sightings_add(const struct sighting_request *request, char **note)
{
    g_autoptr(GHashTable) surplus = g_hash_table_new(hash_name_and_arch, same_name_and_arch);
    g_autoptr(GHashTable) stored = g_hash_table_new(hash_name_and_arch, same_name_and_arch);
    g_autoptr(GHashTable) vanished = g_hash_table_new(NULL, NULL);
    g_autoptr(facts_t) past = facts_new();
    struct finder finder = {request, NULL, 0, surplus, stored, past, vanished};
    count_records(stored, request->after, RECORD_KERNEL, 1);
    count_records(surplus, request->after, RECORD_KERNEL, 1);
    count_records(surplus, request->before, RECORD_KERNEL, -1);
    find_all_vanished(&finder);
    GArray *ids = ids_new();
    if (!finder.timeline || !g_hash_table_size(vanished))
        return ids;

    g_autoptr(GPtrArray) returned = choose_returned(&finder);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < returned->len; i++) {
        int position = last_position(&finder, returned->pdata[i]);
        add_sighting(&finder, returned->pdata[i], ids);
        if (g_hash_table_add(positions, GINT_TO_POINTER(position)))
            add_companions(&finder, position, ids);
    }
    if (returned->len)
        *note = describe(&finder, returned);
    facts_own(request->before, g_steal_pointer(&past), (GDestroyNotify)facts_free);
    ids_sort(ids);
    return ids;
}
