#include "lib/match/pairing.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/usage.h"

#include <stdlib.h>
#include <string.h>

/* No record is held against more rivals than this, which keeps matching near linear. */
#define RIVALS_MAX 32
#define SETTINGS_MAX 64
/* Unrelated kernels of up to 32 instructions, such as fills and copies, often have the same code.
 */
#define TRIVIAL_CODE_BYTES 512

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

struct entry {
    uint64_t identity;
    size_t index; /* the earlier side's come first */
    struct candidate *candidate;
};

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct entry *left = left_entry, *right = right_entry;
    int order = ORDER(left->identity, right->identity);
    return order ? order : ORDER(left->index, right->index);
}

void group_divide(struct group group, identity_func *identify, group_func *visit, void *data)
{
    size_t first_after = group.count[SIDE_BEFORE], count = 0;
    g_autofree struct entry *entries = g_new(struct entry, first_after + group.count[SIDE_AFTER]);
    for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
        size_t count_so_far = count;
        for (size_t i = 0; i < group.count[side]; i++) {
            struct candidate *candidate = group.members[side][i];
            uint64_t identity = candidate->paired ? 0 : identify(candidate, side, data);
            if (identity)
                entries[count++] = (struct entry){identity, side * first_after + i, candidate};
        }
        if (count == count_so_far)
            return;
    }
    qsort(entries, count, sizeof *entries, compare_entries);

    g_autofree struct candidate **members = g_new(struct candidate *, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        group.count[SIDE_BEFORE] = group.count[SIDE_AFTER] = 0;
        for (; end < count && entries[end].identity == entries[start].identity; end++) {
            members[end] = entries[end].candidate;
            group.count[entries[end].index >= first_after]++;
        }
        group.members[SIDE_BEFORE] = members + start;
        group.members[SIDE_AFTER] = members + start + group.count[SIDE_BEFORE];
        if (group.count[SIDE_BEFORE] && group.count[SIDE_AFTER])
            visit(group, data);
    }
}

static bool same_signature(const struct candidate *left, const struct candidate *right)
{
    const struct kernel_name *first = left->record->name, *second = right->record->name;
    return first && second ? g_str_equal(first->key, second->key) : first == second;
}

bool group_is_uniform(struct group group, enum side side)
{
    for (size_t i = 1; i < group.count[side]; i++)
        if (!same_signature(group.members[side][0], group.members[side][i]))
            return false;
    return true;
}

static void group_pair(struct group group, struct candidate *before, struct candidate *after,
                       bool doubtful)
{
    before->paired = after->paired = true;
    after->match.before = before->record;
    after->match.tier = g_strcmp0(before->record->symbol, after->record->symbol) == 0 ? MATCH_SYMBOL
                        : same_signature(before, after)                               ? MATCH_KEY
                                                                                      : group.tier;
    after->match.doubtful = doubtful || (group.unproven && candidate_distance(before, after) > 0);
}

static int compare_weights(const void *left_member, const void *right_member)
{
    const struct candidate *left = *(struct candidate *const *)left_member;
    const struct candidate *right = *(struct candidate *const *)right_member;
    int order = ORDER(left->weight, right->weight);
    return order ? order : ORDER(left->rank, right->rank);
}

static int compare_positions(const void *left_member, const void *right_member)
{
    const struct candidate *left = *(struct candidate *const *)left_member;
    const struct candidate *right = *(struct candidate *const *)right_member;
    int order = ORDER(left->position, right->position);
    return order ? order : ORDER(left->rank, right->rank);
}

static void group_sort(struct group group, GCompareFunc compare)
{
    for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
        qsort(group.members[side], group.count[side], sizeof(struct candidate *), compare);
}

void group_sort_by_weight(struct group group)
{
    group_sort(group, compare_weights);
}

/* Pairs the members in their order, passing over the least alike of the side that has more. */
static void pair_in_order(struct group group, void *data G_GNUC_UNUSED)
{
    enum side few = group.count[SIDE_AFTER] < group.count[SIDE_BEFORE], many = !few;
    size_t spare = group.count[many] - group.count[few];
    struct candidate **rivals = group.members[many];
    for (size_t i = 0; i < group.count[few]; i++) {
        struct candidate *member = group.members[few][i];
        size_t best = 0;
        for (size_t skip = 1; skip <= MIN(spare, RIVALS_MAX); skip++)
            if (candidate_distance(member, rivals[skip]) < candidate_distance(member, rivals[best]))
                best = skip;
        group_pair(group, few == SIDE_BEFORE ? member : rivals[best],
                   few == SIDE_BEFORE ? rivals[best] : member, false);
        rivals += best + 1;
        spare -= best;
    }
}

static uint64_t identify_all(const struct candidate *candidate G_GNUC_UNUSED,
                             enum side side G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return 1;
}

static uint64_t identify_by_smem(const struct candidate *candidate, enum side side G_GNUC_UNUSED,
                                 void *data G_GNUC_UNUSED)
{
    return (uint64_t)(uint32_t)record_static_smem(candidate->record) + 1;
}

static uint64_t identify_by_numbers(const struct candidate *candidate, enum side side, void *data)
{
    return hash_bytes(&candidate->weight, sizeof candidate->weight,
                      identify_by_smem(candidate, side, data));
}

static uint64_t identify_by_numbers_and_name(const struct candidate *candidate, enum side side,
                                             void *data)
{
    return identify_by_numbers(candidate, side, data) ^ candidate->instance;
}

/* Pairs equal numbers of records in order of weight. If that shows a regression, so does every
 * other way of pairing them. */
static void pair_if_even(struct group group, void *data)
{
    if (group.count[SIDE_BEFORE] == group.count[SIDE_AFTER])
        pair_in_order(group, data);
}

/* A pair is doubtful if either member has a rival with which nothing would have got worse. */
static void pair_remaining_namesakes(struct group group, void *data)
{
    pair_in_order(group, data);
    if (group.count[SIDE_BEFORE] == 1 && group.count[SIDE_AFTER] == 1)
        return;
    uint64_t heaviest_before = group.members[SIDE_BEFORE][group.count[SIDE_BEFORE] - 1]->weight;
    bool any_no_heavier = group.members[SIDE_AFTER][0]->weight <= heaviest_before;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++) {
        struct candidate *after = group.members[SIDE_AFTER][i];
        after->match.doubtful |= after->paired && any_no_heavier;
    }
}

struct option {
    size_t likeness;
    uint64_t distance;
    size_t index[2];
};

static int compare_options(const void *left_option, const void *right_option)
{
    const struct option *left = left_option, *right = right_option;
    int order = ORDER(right->likeness, left->likeness);
    order = order ? order : ORDER(left->distance, right->distance);
    order = order ? order : ORDER(left->index[0], right->index[0]);
    return order ? order : ORDER(left->index[1], right->index[1]);
}

static bool is_open(struct group group, const struct option *option)
{
    return !group.members[SIDE_BEFORE][option->index[SIDE_BEFORE]]->paired &&
           !group.members[SIDE_AFTER][option->index[SIDE_AFTER]]->paired;
}

typedef size_t likeness_func(const struct candidate *left, const struct candidate *right);

/* Pairs the most alike first, of at most RIVALS_MAX members a side. A tie makes a pair doubtful. */
static void pair_likest(struct group group, likeness_func *measure)
{
    struct candidate **befores = group.members[SIDE_BEFORE], **afters = group.members[SIDE_AFTER];
    struct option options[RIVALS_MAX * RIVALS_MAX];
    size_t count = 0;
    for (size_t b = 0; b < group.count[SIDE_BEFORE]; b++)
        for (size_t a = 0; a < group.count[SIDE_AFTER]; a++)
            options[count++] = (struct option){
                measure(befores[b], afters[a]), candidate_distance(befores[b], afters[a]), {b, a}};
    qsort(options, count, sizeof *options, compare_options);
    for (const struct option *best = options; best < options + count; best++) {
        if (!is_open(group, best))
            continue;
        bool tied = false;
        for (const struct option *next = best + 1;
             next < options + count && next->likeness == best->likeness; next++)
            tied |= is_open(group, next) &&
                    (next->index[0] == best->index[0] || next->index[1] == best->index[1]);
        group_pair(group, befores[best->index[SIDE_BEFORE]], afters[best->index[SIDE_AFTER]],
                   tied && best->distance > 0);
    }
}

/* A log has one record for a device function, and a library one for a template, where the launcher
 * has one for each file. */
static void pair_copies(struct group group)
{
    struct candidate *heaviest = group.members[SIDE_BEFORE][group.count[SIDE_BEFORE] - 1];
    bool stands_for_all =
        heaviest->record->kind == RECORD_FUNCTION ||
        (group.count[SIDE_BEFORE] == 1 && !heaviest->file && heaviest->parts.arguments.at);
    for (size_t i = 0; stands_for_all && i < group.count[SIDE_AFTER]; i++) {
        struct candidate *after = group.members[SIDE_AFTER][i];
        if (!after->paired && (after->file || after->record->kind == RECORD_FUNCTION))
            group_pair(group, heaviest, after, false);
    }
}

static void pair_by_usage(struct group group, void *data)
{
    group_sort_by_weight(group);
    group_divide(group, identify_by_numbers, pair_in_order, data);
    group_divide(group, identify_by_smem, pair_if_even, data);
    group_divide(group, identify_all, pair_remaining_namesakes, data);
    pair_copies(group);
}

static const char *configuration_of(const struct candidate *candidate)
{
    return record_configuration(candidate->record);
}

static uint64_t identify_by_configuration(const struct candidate *candidate,
                                          enum side side G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return configuration_of(candidate) ? hash_text(configuration_of(candidate), 0) : 0;
}

/* How many settings two configurations share. */
static size_t shared_settings(const struct candidate *left, const struct candidate *right)
{
    g_auto(GStrv) first = g_strsplit(configuration_of(left), " ", SETTINGS_MAX);
    g_auto(GStrv) second = g_strsplit(configuration_of(right), " ", SETTINGS_MAX);
    size_t shared = 0;
    for (char **setting = first; *setting; setting++)
        shared += **setting && g_strv_contains((const char *const *)second, *setting);
    return shared;
}

static uint64_t identify_configured(const struct candidate *candidate, enum side side G_GNUC_UNUSED,
                                    void *data G_GNUC_UNUSED)
{
    return configuration_of(candidate) != NULL;
}

static void pair_reconfigured(struct group group, void *data)
{
    if (MAX(group.count[SIDE_BEFORE], group.count[SIDE_AFTER]) <= RIVALS_MAX)
        pair_likest(group, shared_settings);
    else
        pair_by_usage(group, data);
}

void pair_namesakes(struct group group, void *data)
{
    if (group.count[SIDE_BEFORE] == 1 && group.count[SIDE_AFTER] == 1) {
        pair_in_order(group, data);
        return;
    }
    if (!configuration_of(group.members[SIDE_BEFORE][0]) ||
        !configuration_of(group.members[SIDE_AFTER][0])) {
        pair_by_usage(group, data);
        return;
    }
    group_divide(group, identify_by_configuration, pair_by_usage, data);
    group_divide(group, identify_configured, pair_reconfigured, data);
}

size_t shared_at_ends(struct span first, struct span second)
{
    size_t shorter = MIN(span_length(first), span_length(second)), head = 0, tail = 0;
    while (head < shorter && first.at[head] == second.at[head])
        head++;
    while (head + tail < shorter && *--first.end == *--second.end)
        tail++;
    return head + tail;
}

static size_t likeness(const struct candidate *left, const struct candidate *right)
{
    return shared_at_ends(left->parts.parameters, right->parts.parameters);
}

void pair_overloads(struct group group, void *data)
{
    bool too_many = MAX(group.count[SIDE_BEFORE], group.count[SIDE_AFTER]) > RIVALS_MAX;
    bool uniform = group_is_uniform(group, SIDE_BEFORE) && group_is_uniform(group, SIDE_AFTER);
    if (uniform || too_many) {
        group.unproven |= !uniform;
        pair_namesakes(group, data);
        return;
    }
    pair_likest(group, likeness);
}

static bool sides_agree(struct group group, identity_func *identify)
{
    uint64_t balance = 0;
    for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
        for (size_t i = 0; i < group.count[side]; i++) {
            uint64_t identity = identify(group.members[side][i], side, NULL);
            balance += side == SIDE_BEFORE ? identity : -identity;
        }
    }
    return balance == 0;
}

static uint64_t identify_by_instance(const struct candidate *candidate,
                                     enum side side G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return candidate->instance;
}

/* Line numbers move with any edit above them. Kernels that are as many as before are taken to be
 * in their old order, unless one has become lighter, as it would seem to after a swap. */
static bool keep_their_order(struct group group)
{
    if (group.count[SIDE_BEFORE] != group.count[SIDE_AFTER])
        return false;
    for (size_t i = 0; group.count[SIDE_AFTER] > 1 && i < group.count[SIDE_AFTER]; i++) {
        const struct match *match = &group.members[SIDE_AFTER][i]->match;
        if (candidate_weight(match->after) < candidate_weight(match->before))
            return false;
    }
    return true;
}

void pair_renumbered(struct group group, void *data)
{
    /* An insertion or removal changes which numbers there are, and a swap moves the same usage
     * between them. With neither, the numbers can be believed. */
    if (sides_agree(group, identify_by_instance) &&
        (!sides_agree(group, identify_by_numbers) ||
         sides_agree(group, identify_by_numbers_and_name)))
        return;
    group_sort(group, compare_positions);
    group_divide(group, identify_by_numbers_and_name, pair_in_order, data);
    group_divide(group, identify_by_numbers, pair_in_order, data);
    group_divide(group, identify_all, pair_in_order, data);

    if (signature_line_number(group.members[SIDE_AFTER][0]->parts.name).at &&
        keep_their_order(group))
        return;
    bool shifted = false;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++)
        shifted |= group.members[SIDE_AFTER][i]->match.tier == group.tier;
    for (size_t i = 0; shifted && i < group.count[SIDE_AFTER]; i++) {
        struct match *match = &group.members[SIDE_AFTER][i]->match;
        match->doubtful = match->before && (match->tier == group.tier ||
                                            usage_differs(match->before, match->after, NULL));
    }
}

static bool outweighs(const struct candidate *left, const struct candidate *right)
{
    for (int metric = METRIC_REGISTERS; metric <= METRIC_STATIC_SMEM; metric++)
        if (metric_read(left->record, metric) < metric_read(right->record, metric))
            return false;
    return true;
}

void pair_successors(struct group group, void *data)
{
    if (group.count[SIDE_BEFORE] == group.count[SIDE_AFTER] &&
        group_is_uniform(group, SIDE_BEFORE) && group_is_uniform(group, SIDE_AFTER)) {
        pair_namesakes(group, data);
        return;
    }
    /* Where several became one, that one is worse only if it is worse than the heaviest of them. */
    group_sort_by_weight(group);
    size_t count = MIN(group.count[SIDE_BEFORE], RIVALS_MAX);
    struct candidate **rivals = group.members[SIDE_BEFORE] + group.count[SIDE_BEFORE] - count;
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++) {
        struct candidate *after = group.members[SIDE_AFTER][i], *best = NULL;
        size_t best_likeness = 0;
        bool doubtful = false;
        for (size_t r = count; r-- > 0;) {
            /* Parameters tell overloads apart, but not instantiations. */
            bool is_overload = best && best->instance == rivals[r]->instance;
            size_t own_likeness = likeness(rivals[r], after);
            if (!best || (is_overload && own_likeness > best_likeness)) {
                best = rivals[r];
                best_likeness = own_likeness;
            } else if (!is_overload || own_likeness == best_likeness) {
                doubtful |= !outweighs(best, rivals[r]);
            }
        }
        if (best)
            group_pair(group, best, after, doubtful);
    }
}

static void pair_if_alone(struct group group, void *data G_GNUC_UNUSED)
{
    struct candidate *before = group.members[SIDE_BEFORE][0], *after = group.members[SIDE_AFTER][0];
    bool is_telling = after->record->metrics[METRIC_CODE_SIZE] > TRIVIAL_CODE_BYTES ||
                      (after->file && after->file == before->file);
    if (is_telling && group.count[SIDE_BEFORE] == 1 && group.count[SIDE_AFTER] == 1)
        group_pair(group, before, after, false);
}

static uint64_t identify_by_arguments(const struct candidate *candidate,
                                      enum side side G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    struct span arguments = candidate->parts.arguments;
    return arguments.at ? hash_bytes(arguments.at, span_length(arguments), 0) : 0;
}

/* Instantiations for int and for float may have the same code, too. */
void pair_renamed(struct group group, void *data)
{
    group_divide(group, identify_by_arguments, pair_if_alone, data);
    group_divide(group, identify_all, pair_if_alone, data);
}
