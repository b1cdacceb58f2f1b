#include "lib/match/nearest.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/source_name.h"
#include "lib/match/pairing.h"

#include <string.h>

/* An added instantiation is held against so many on either side of its place in order of weight,
 * which keeps the search near linear. */
#define NEIGHBOURS_MAX 256
/* When more than these go and another number come, the template was reworked and not retuned. */
#define RETUNED_MAX 4
/* Names that share less do so by chance. */
#define RENAMED_BYTES_MIN 3

/* What two copies of a kernel share. */
static uint64_t identify_copy(const struct record *record)
{
    uint64_t seed = hash_text(build_configuration(record), arch_number(record->arch));
    return hash_text(record->symbol, seed);
}

#define IDENTITY_KEY(identity) GSIZE_TO_POINTER((gsize)(identity))

static void count_copies(GHashTable *balances, const struct facts *facts, int step)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        void *key = IDENTITY_KEY(identify_copy(facts_at(facts, RECORD_KERNEL, i)));
        int balance = GPOINTER_TO_INT(g_hash_table_lookup(balances, key)) + step;
        g_hash_table_insert(balances, key, GINT_TO_POINTER(balance));
    }
}

static void list_unbalanced(GPtrArray *list, GHashTable *balances, const struct facts *facts,
                            int step)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        void *balance = g_hash_table_lookup(balances, IDENTITY_KEY(identify_copy(kernel)));
        if (kernel->symbol && GPOINTER_TO_INT(balance) * step > 0)
            g_ptr_array_add(list, kernel);
    }
}

GPtrArray *match_list_surplus(const struct facts *before, const struct facts *after)
{
    g_autoptr(GHashTable) balances = g_hash_table_new(NULL, NULL);
    count_copies(balances, before, -1);
    count_copies(balances, after, 1);
    GPtrArray *surplus = g_ptr_array_new();
    list_unbalanced(surplus, balances, before, -1);
    list_unbalanced(surplus, balances, after, 1);
    return surplus;
}

/* A copy is worse only if it is worse than the heaviest that there was. */
static void keep_heaviest(GHashTable *heaviest, uint64_t identity, const struct record *record)
{
    const struct record *known = g_hash_table_lookup(heaviest, IDENTITY_KEY(identity));
    if (!known || candidate_weight(record) > candidate_weight(known) ||
        (candidate_weight(record) == candidate_weight(known) && record_compare(record, known) < 0))
        g_hash_table_insert(heaviest, IDENTITY_KEY(identity), (void *)record);
}

static struct match find_copy(GHashTable *heaviest, const struct record *added, GString *scratch)
{
    uint64_t identity = identify_copy(added);
    const struct record *own_file =
        g_hash_table_lookup(heaviest, IDENTITY_KEY(hash_text(added->source, ~identity)));
    if (own_file && added->source)
        return (struct match){own_file, added, MATCH_SYMBOL};
    struct candidate candidate = candidate_make(added, 0, scratch);
    /* Without a file, a plain name that recurs is a JIT kernel in another configuration. */
    bool is_jit = !added->source && (record_configuration(added) || !candidate.parts.parameters.at);
    const struct record *any = g_hash_table_lookup(heaviest, IDENTITY_KEY(identity));
    if (is_jit || candidate_is_file_local(&candidate))
        return (struct match){0};
    /* Other than a template, it may be a static kernel or another program's that shares a name. */
    return (struct match){any, added, MATCH_SYMBOL, .doubtful = !candidate.parts.arguments.at};
}

GArray *match_nearest_copies(const GArray *matches, const GPtrArray *surplus)
{
    GArray *found = g_array_new(false, false, sizeof(struct match));
    const struct match *all = (const void *)matches->data;
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) heaviest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < surplus->len; i++)
        g_hash_table_add(wanted, IDENTITY_KEY(identify_copy(surplus->pdata[i])));
    for (guint i = 0; surplus->len && i < matches->len; i++) {
        uint64_t identity = all[i].tier == MATCH_SYMBOL ? identify_copy(all[i].before) : 0;
        if (!g_hash_table_contains(wanted, IDENTITY_KEY(identity)))
            continue;
        keep_heaviest(heaviest, identity, all[i].before);
        keep_heaviest(heaviest, hash_text(all[i].before->source, ~identity), all[i].before);
    }
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (guint i = 0; g_hash_table_size(heaviest) && i < matches->len; i++) {
        struct match copy =
            all[i].before ? (struct match){0} : find_copy(heaviest, all[i].after, scratch);
        if (copy.before)
            g_array_append_val(found, copy);
    }
    return found;
}

/* Copies are merged only where nothing tells their sources apart. */
static uint64_t identify_mergeable(const struct record *record)
{
    bool names_source = record->source && !source_names_library(record->source);
    uint64_t seed = hash_text(record_configuration(record), identify_copy(record));
    return hash_text(names_source ? record->source : NULL, seed);
}

GArray *match_merged_copies(const GArray *matches)
{
    GArray *found = g_array_new(false, false, sizeof(struct match));
    const struct match *all = (const void *)matches->data;
    g_autoptr(GHashTable) lightest = g_hash_table_new(NULL, NULL);
    /* A JIT cache holds what happened to run, and has plain names without a file. */
    for (guint i = 0; i < matches->len; i++) {
        const struct record *removed = all[i].after ? NULL : all[i].before;
        if (removed && removed->tool == TOOL_BINARY && removed->symbol &&
            (removed->source || g_str_has_prefix(removed->symbol, "_Z")))
            g_array_append_val(found, all[i]);
    }
    for (guint i = 0; found->len && i < matches->len; i++) {
        const struct record *kept = all[i].before ? all[i].after : NULL;
        if (!kept || kept->tool != TOOL_BINARY)
            continue;
        void *key = IDENTITY_KEY(identify_mergeable(kept));
        const struct record *known = g_hash_table_lookup(lightest, key);
        if (!known || candidate_weight(kept) < candidate_weight(known))
            g_hash_table_insert(lightest, key, (void *)kept);
    }
    guint count = 0;
    for (guint i = 0; i < found->len; i++) {
        struct match match = g_array_index(found, struct match, i);
        match.after = g_hash_table_lookup(lightest, IDENTITY_KEY(identify_mergeable(match.before)));
        if (match.after)
            g_array_index(found, struct match, count++) = match;
    }
    return g_array_set_size(found, count);
}

static void guess(struct group group, struct candidate *before, struct candidate *after)
{
    before->paired = after->paired = true;
    after->match = (struct match){before->record, after->record, group.tier, .doubtful = true};
}

static size_t count_shared_arguments(const struct candidate *left, const struct candidate *right)
{
    size_t shared = 0;
    for (guint i = 0; i < MIN(left->elements->len, right->elements->len); i++)
        shared += g_array_index(left->elements, uint64_t, i) ==
                  g_array_index(right->elements, uint64_t, i);
    return shared;
}

/* Of those that share the most arguments, the one nearest to `place`, and then the heavier. */
static struct candidate *find_nearest(struct group group, const struct candidate *added,
                                      size_t place)
{
    struct candidate **removed = group.members[SIDE_BEFORE], *best = removed[place];
    size_t most = count_shared_arguments(best, added), count = group.count[SIDE_BEFORE];
    for (size_t step = 1; step < MIN(count, NEIGHBOURS_MAX); step++) {
        const size_t neighbours[] = {place + step, step <= place ? place - step : count};
        for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++) {
            size_t shared =
                neighbours[i] < count ? count_shared_arguments(removed[neighbours[i]], added) : 0;
            if (shared > most) {
                most = shared;
                best = removed[neighbours[i]];
            }
        }
    }
    return best;
}

/* Where arguments do not decide, order of weight is fairest: if that shows a regression, so does
 * every other pairing. Any that were added beyond the number removed go with the heaviest. */
static void guess_instantiations(struct group group, void *scratch)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
        for (size_t i = 0; i < group.count[side]; i++) {
            struct candidate *member = group.members[side][i];
            member->elements = candidate_list_arguments(member, true, scratch);
            g_ptr_array_add(lists, member->elements);
        }
    }
    group_sort_by_weight(group);
    size_t removed = group.count[SIDE_BEFORE], added = group.count[SIDE_AFTER];
    bool is_retuned = removed == added || MIN(removed, added) <= RETUNED_MAX;
    for (size_t i = 0; i < added; i++) {
        struct candidate *member = group.members[SIDE_AFTER][i];
        size_t place = added < removed ? i + removed - added : MIN(i, removed - 1);
        struct candidate *nearest = find_nearest(group, member, place);
        if (is_retuned || 2 * count_shared_arguments(nearest, member) > member->elements->len)
            guess(group, nearest, member);
    }
}

static uint64_t identify_target(const struct candidate *candidate)
{
    const struct record *record = candidate->record;
    return hash_text(build_configuration(record), arch_number(record->arch));
}

static uint64_t identify_template(const struct candidate *candidate, enum side side G_GNUC_UNUSED,
                                  void *data G_GNUC_UNUSED)
{
    return candidate->parts.arguments.at ? identify_target(candidate) ^ candidate->family : 0;
}

static uint64_t identify_file(const struct candidate *candidate, enum side side G_GNUC_UNUSED,
                              void *data G_GNUC_UNUSED)
{
    return candidate->record->name ? identify_target(candidate) ^ candidate->file : 0;
}

static uint64_t identify_template_in_file(const struct candidate *candidate, enum side side,
                                          void *data)
{
    uint64_t identity = identify_template(candidate, side, data);
    return identity ? identity + candidate->file : 0;
}

static uint64_t identify_unqualified(const struct candidate *candidate,
                                     enum side side G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    struct span name = candidate->parts.name;
    while (!span_empty(name) && span_take_past(&name, "::"))
        continue;
    return span_empty(name) ? 0
                            : hash_bytes(name.at, span_length(name), identify_target(candidate));
}

/* The removed kernels of one file, which the added ones may be named after. */
struct renaming_search {
    struct group file;
    GString *scratch;
};

/* A removed kernel's family; for an added one, that of the longest removed name that differs from
 * its own only by an insertion, as "scan" does from "scan_v2". */
static uint64_t identify_former_name(const struct candidate *candidate, enum side side, void *data)
{
    const struct group *file = &((const struct renaming_search *)data)->file;
    if (side == SIDE_BEFORE)
        return candidate->family;
    uint64_t family = 0;
    size_t most = RENAMED_BYTES_MIN - 1;
    for (size_t i = 0; i < MIN(file->count[SIDE_BEFORE], NEIGHBOURS_MAX); i++) {
        const struct candidate *former = file->members[SIDE_BEFORE][i];
        size_t shared = shared_at_ends(former->parts.name, candidate->parts.name);
        if (shared > most &&
            shared == MIN(span_length(former->parts.name), span_length(candidate->parts.name))) {
            most = shared;
            family = former->family;
        }
    }
    return family;
}

static void guess_renamed_family(struct group group, void *search)
{
    guess_instantiations(group, ((struct renaming_search *)search)->scratch);
}

static void guess_renamed(struct group group, void *scratch)
{
    group_divide(group, identify_former_name, guess_renamed_family,
                 &(struct renaming_search){group, scratch});
}

static bool is_one_family(struct group group, enum side side)
{
    for (size_t i = 1; i < group.count[side]; i++)
        if (group.members[side][i]->family != group.members[side][0]->family)
            return false;
    return true;
}

/* Of the added kernels, the family whose name is most like the removed one's. */
static uint64_t choose_heir(struct group group)
{
    struct span former = group.members[SIDE_BEFORE][0]->parts.name;
    const struct candidate *heir = NULL;
    size_t most = 0;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++) {
        const struct candidate *member = group.members[SIDE_AFTER][i];
        size_t shared = shared_at_ends(former, member->parts.name);
        if (!heir || shared > most || (shared == most && member->weight < heir->weight)) {
            heir = member;
            most = shared;
        }
    }
    return heir ? heir->family : 0;
}

/* A template that was renamed counts as one kernel. Where the input names no files, all kernels
 * seem to share one, so only a single newcomer is likely. */
static void guess_in_file(struct group group, void *scratch)
{
    if (!is_one_family(group, SIDE_BEFORE) ||
        (!group.members[SIDE_BEFORE][0]->file && !is_one_family(group, SIDE_AFTER)))
        return;
    uint64_t heir = choose_heir(group);
    size_t kept = 0;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++)
        if (group.members[SIDE_AFTER][i]->family == heir)
            group.members[SIDE_AFTER][kept++] = group.members[SIDE_AFTER][i];
    group.count[SIDE_AFTER] = kept;
    guess_instantiations(group, scratch);
}

/* A new instantiation of a template that was there is no other kernel under a new name. */
static struct group without_known_templates(struct group group, const GArray *matches)
{
    g_autoptr(GHashTable) known = hash_table_of_text(NULL, NULL);
    for (guint i = 0; i < matches->len; i++) {
        const struct record *before = g_array_index(matches, struct match, i).before;
        if (before && before->name)
            g_hash_table_add(known, (char *)before->name->family);
    }
    struct candidate **added = group.members[SIDE_AFTER];
    size_t kept = 0;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++) {
        struct candidate *member = added[i];
        if (!member->parts.arguments.at ||
            !g_hash_table_contains(known, member->record->name->family)) {
            added[i] = added[kept];
            added[kept++] = member;
        }
    }
    group.count[SIDE_AFTER] = kept;
    return group;
}

GArray *match_nearest_removed(const GArray *matches)
{
    GArray *found = g_array_new(false, false, sizeof(struct match));
    g_autoptr(GPtrArray) removed = g_ptr_array_new();
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    for (guint i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->after)
            g_ptr_array_add(removed, (void *)match->before);
        else if (!match->before)
            g_ptr_array_add(added, (void *)match->after);
    }
    if (removed->len == 0 || added->len == 0)
        return found;
    g_auto(candidates_t) candidates = candidates_make(removed, added);
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct group group = candidates.group;
    group.tier = MATCH_INSTANTIATION;
    group_divide(group, identify_template_in_file, guess_instantiations, scratch);
    group_divide(group, identify_template, guess_instantiations, scratch);
    group = without_known_templates(group, matches);
    group.tier = MATCH_NAME;
    group_divide(group, identify_unqualified, guess_instantiations, scratch);
    group.tier = MATCH_FILE;
    group_divide(group, identify_file, guess_in_file, scratch);
    group.tier = MATCH_NAME;
    group_divide(group, identify_file, guess_renamed, scratch);
    group = candidates.group;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++)
        if (group.members[SIDE_AFTER][i]->paired)
            g_array_append_val(found, group.members[SIDE_AFTER][i]->match);
    return found;
}

bool match_is_likely(const struct match *match)
{
    return match->tier >= MATCH_INSTANTIATION;
}
