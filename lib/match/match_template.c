/* A template that gains or loses arguments does so at the same positions in every instantiation.
 * So the positions are chosen once, by how many records they pair, and the pairing is a join. */
#include "lib/base/hash.h"
#include "lib/match/pairing.h"

#include <string.h>

/* The search for positions is cut off at these. */
#define TRIALS_MAX 64
#define STEPS_MAX 20000
#define SEARCHED_LENGTH_MAX 64 /* the bits of a mask */
/* Only variadic templates and overloads have more than one length on a side. */
#define LENGTHS_MAX 4

struct alignment {
    size_t length[2]; /* of the argument lists, by side */
    size_t kept_count;
    size_t *kept; /* where the longer list has each argument of the shorter */
    size_t paired;
    uint64_t distance;
};

static uint64_t identify_by_kept(const struct candidate *candidate, enum side side, void *data)
{
    const struct alignment *alignment = data;
    const GArray *elements = candidate->elements;
    if (elements->len != alignment->length[side])
        return 0;
    bool is_longer = elements->len > alignment->kept_count;
    uint64_t identity = 1;
    for (size_t i = 0; i < alignment->kept_count; i++)
        identity = identity * UINT64_C(0x9e3779b97f4a7c15) +
                   g_array_index(elements, uint64_t, is_longer ? alignment->kept[i] : i);
    return identity;
}

static void score_group(struct group group, void *data)
{
    struct alignment *alignment = data;
    alignment->paired += group.count[SIDE_BEFORE] + group.count[SIDE_AFTER];
    for (size_t i = 0; i < group.count[SIDE_AFTER]; i++)
        alignment->distance +=
            candidate_distance(group.members[SIDE_BEFORE][0], group.members[SIDE_AFTER][i]);
}

struct alignment_search {
    struct group group;
    enum side longer;
    struct alignment trial, best;
    /* For each position of the shorter list, those of the longer that hold one of its values. */
    uint64_t places[SEARCHED_LENGTH_MAX];
    bool any_order;
    int trials_left, steps_left;
};

/* Lists of true and false align in many ways. Arguments are mostly added at the end, which is tried
 * first, so only a far better fit of the numbers displaces it. */
static void try_alignment(struct alignment_search *search)
{
    struct alignment *trial = &search->trial, *best = &search->best;
    trial->paired = trial->distance = 0;
    group_divide(search->group, identify_by_kept, score_group, trial);
    if (trial->paired > best->paired ||
        (trial->paired == best->paired && trial->distance * 2 < best->distance)) {
        best->paired = trial->paired;
        best->distance = trial->distance;
        memcpy(best->kept, trial->kept, trial->kept_count * sizeof *trial->kept);
    }
    size_t everyone = search->group.count[SIDE_BEFORE] + search->group.count[SIDE_AFTER];
    bool perfect = best->paired == everyone && best->distance == 0;
    search->trials_left = perfect ? 0 : search->trials_left - 1;
}

static void try_places(struct alignment_search *search, size_t position, uint64_t open)
{
    if (position == search->trial.kept_count) {
        try_alignment(search);
        return;
    }
    for (uint64_t places = search->places[position] & open;
         places && search->trials_left > 0 && search->steps_left-- > 0; places &= places - 1) {
        uint64_t place = places & -places;
        search->trial.kept[position] = __builtin_ctzll(place);
        try_places(search, position + 1, open & (search->any_order ? ~place : -place - place));
    }
}

static void find_places(struct alignment_search *search)
{
    const struct group *group = &search->group;
    const size_t *length = search->trial.length;
    enum side longer = search->longer, shorter = !longer;
    g_autoptr(GHashTable) places_of_value =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (size_t i = 0; i < group->count[longer]; i++) {
        const GArray *elements = group->members[longer][i]->elements;
        for (size_t at = 0; elements->len == length[longer] && at < elements->len; at++) {
            uint64_t *value = &g_array_index(elements, uint64_t, at);
            uint64_t *places = g_hash_table_lookup(places_of_value, value);
            if (!places)
                g_hash_table_insert(places_of_value, value, places = g_new0(uint64_t, 1));
            *places |= UINT64_C(1) << at;
        }
    }
    for (size_t i = 0; i < group->count[shorter]; i++) {
        const GArray *elements = group->members[shorter][i]->elements;
        for (size_t at = 0; elements->len == length[shorter] && at < elements->len; at++) {
            const uint64_t *places =
                g_hash_table_lookup(places_of_value, &g_array_index(elements, uint64_t, at));
            search->places[at] |= places ? *places : 0;
        }
    }
}

static void pair_lengths(struct group group, size_t before_length, size_t after_length)
{
    size_t shorter = MIN(before_length, after_length), longer = MAX(before_length, after_length);
    g_autofree size_t *positions = g_new0(size_t, 2 * shorter + 1);
    struct alignment_search search = {
        .group = group,
        .longer = after_length > before_length,
        .trial = {{before_length, after_length}, shorter, positions},
        .best = {{before_length, after_length}, shorter, positions + shorter}};
    if (longer > SEARCHED_LENGTH_MAX) {
        for (size_t i = 0; i < shorter; i++)
            positions[i] = i;
        try_alignment(&search);
    } else {
        find_places(&search);
        for (int round = 0; round < 2 && !search.best.paired; round++) {
            search.any_order = round > 0;
            search.trials_left = TRIALS_MAX;
            search.steps_left = STEPS_MAX;
            try_places(&search, 0, UINT64_MAX);
        }
    }
    group.unproven |= search.any_order;
    if (search.best.paired)
        group_divide(group, identify_by_kept, pair_successors, &search.best);
}

static size_t list_lengths(struct group group, enum side side, size_t lengths[LENGTHS_MAX])
{
    size_t count = 0;
    for (size_t i = 0; i < group.count[side] && count < LENGTHS_MAX; i++) {
        size_t length = group.members[side][i]->elements->len, at = 0;
        while (at < count && lengths[at] != length)
            at++;
        lengths[at] = length;
        count += at == count;
    }
    return count;
}

static void pair_by_elements(struct group group, bool nested)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    size_t lengths[2][LENGTHS_MAX], counts[2];
    for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
        for (size_t i = 0; i < group.count[side]; i++) {
            struct candidate *member = group.members[side][i];
            member->elements = candidate_list_arguments(member, nested, text);
            g_ptr_array_add(lists, member->elements);
        }
        counts[side] = list_lengths(group, side, lengths[side]);
    }
    for (size_t b = 0; b < counts[SIDE_BEFORE]; b++)
        for (size_t a = 0; a < counts[SIDE_AFTER]; a++)
            if (lengths[SIDE_BEFORE][b] != lengths[SIDE_AFTER][a])
                pair_lengths(group, lengths[SIDE_BEFORE][b], lengths[SIDE_AFTER][a]);
}

void pair_instantiations(struct group group, void *data G_GNUC_UNUSED)
{
    pair_by_elements(group, false);
}

/* Hashes each argument without its own arguments, so that Tile<128> may become Tile<128, true>
 * but float cannot become complex<float>. */
static uint64_t identify_by_outline(const struct candidate *candidate, enum side side G_GNUC_UNUSED,
                                    void *data G_GNUC_UNUSED)
{
    uint64_t identity = 0;
    bool has_nested = false;
    struct span list = candidate->parts.arguments, argument;
    while (signature_next_argument(&list, &argument)) {
        has_nested |= span_find(argument, "<") != NULL;
        struct span outer = span_take_field(&argument, '<');
        identity = hash_bytes(outer.at, span_length(outer), identity);
    }
    return has_nested ? identity : 0;
}

static void pair_outline(struct group group, void *data G_GNUC_UNUSED)
{
    pair_by_elements(group, true);
}

void pair_nested_instantiations(struct group group, void *data)
{
    group.unproven = true;
    group_divide(group, identify_by_outline, pair_outline, data);
}
