/* The tiers of matching, from the surest to the loosest. */
#include "lib/match/match.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"
#include "lib/match/pairing.h"
#include "lib/match/same_symbol.h"

#include <string.h>

#define ARCH_THOR 110
#define ARCH_THOR_BEFORE_CUDA_13 101

/* How much of where two records come from must agree. */
enum place {
    PLACE_SAME,
    PLACE_SAME_FILE_NAME, /* from here on, sm_90a is sm_90 */
    PLACE_NO_FILE_BEFORE,
    PLACE_NO_FILE_AFTER,
    PLACE_NO_ARCH_BEFORE,
    PLACE_NO_ARCH_AFTER,
    PLACE_OTHER_FILE,
};

enum identity {
    IDENTITY_UNNUMBERED,
    IDENTITY_SYMBOL,
    IDENTITY_KEY,
    IDENTITY_INSTANCE,
    IDENTITY_FAMILY,
    IDENTITY_ARGUMENTS,
    IDENTITY_CODE,
    IDENTITY_ANY,
};

struct step {
    enum identity identity;
    group_func *pair; /* NULL ends a list */
    enum match_tier tier;
};

struct pass {
    enum place place;
    const struct step *step;
};

static uint64_t identify_place(const struct candidate *candidate, enum side side, void *data)
{
    const struct record *record = candidate->record;
    enum place place = ((const struct pass *)data)->place;
    int number = arch_number(record->arch);
    if (number == ARCH_THOR_BEFORE_CUDA_13)
        number = ARCH_THOR;
    uint64_t arch = number ? (uint64_t)number : hash_text(record->arch, 0);
    switch (place) {
    case PLACE_SAME:
        return hash_text(record->arch, hash_text(record->source, candidate->file)) | 1;
    case PLACE_SAME_FILE_NAME:
        return arch ^ candidate->file;
    case PLACE_NO_FILE_BEFORE:
    case PLACE_NO_FILE_AFTER:
        return (side == SIDE_BEFORE) == (place == PLACE_NO_FILE_BEFORE) && candidate->file ? 0
                                                                                           : arch;
    case PLACE_NO_ARCH_BEFORE:
    case PLACE_NO_ARCH_AFTER:
        return (side == SIDE_BEFORE) == (place == PLACE_NO_ARCH_BEFORE) ? !record->arch
                                                                        : !!record->arch;
    default:
        return arch;
    }
}

static uint64_t identify_name(const struct candidate *candidate, enum side side G_GNUC_UNUSED,
                              void *data)
{
    const struct record *record = candidate->record;
    struct span arguments = candidate->parts.arguments;
    switch (((const struct pass *)data)->step->identity) {
    case IDENTITY_UNNUMBERED:
        return candidate->unnumbered;
    case IDENTITY_SYMBOL:
        return hash_text(record->symbol, 0);
    case IDENTITY_KEY:
        return record->name ? hash_text(record->name->key, 0) : 0;
    case IDENTITY_INSTANCE:
        return candidate->instance;
    case IDENTITY_FAMILY:
        return candidate->family;
    case IDENTITY_ARGUMENTS:
        return arguments.at ? hash_bytes(arguments.at, span_length(arguments), 0) : 1;
    case IDENTITY_CODE:
        return record->kind == RECORD_KERNEL && record->code ? code_fingerprint(record->code) : 0;
    default:
        return 1;
    }
}

static void take_steps(struct group group, void *data)
{
    for (struct pass pass = *(const struct pass *)data; pass.step->pair; pass.step++) {
        group.tier = pass.step->tier;
        group_divide(group, identify_name, pass.step->pair, &pass);
    }
}

static void match_nearby(struct group group, const struct step *steps)
{
    for (struct pass pass = {PLACE_SAME, steps}; pass.place < PLACE_OTHER_FILE; pass.place++)
        group_divide(group, identify_place, take_steps, &pass);
}

static void match_across_files(struct group group, const struct step *steps)
{
    group_divide(group, identify_place, take_steps, &(struct pass){PLACE_OTHER_FILE, steps});
}

static void pair_if_single(struct group group, void *data)
{
    if (group_is_uniform(group, SIDE_BEFORE))
        pair_successors(group, data);
}

struct renaming {
    const struct alias *alias;
    GPtrArray *new_patterns; /* its own, and those of later aliases that rename it again */
};

static uint64_t identify_aliased(const struct candidate *candidate, enum side side, void *data)
{
    const struct renaming *renaming = data;
    if (side == SIDE_BEFORE)
        return kernel_name_matches(candidate->record, renaming->alias->old_pattern);
    for (size_t i = 0; i < renaming->new_patterns->len; i++)
        if (kernel_name_matches(candidate->record, renaming->new_patterns->pdata[i]))
            return 1;
    return 0;
}

static void pair_aliased(struct group group, void *data)
{
    /* An alias that names one instantiation is followed whatever its arguments become. One that
     * names a template pairs only instantiations whose arguments correspond. */
    const char *pattern = ((const struct renaming *)data)->alias->old_pattern;
    const struct record *first = group.members[SIDE_BEFORE][0]->record;
    bool names_one = strchr(pattern, '<') || g_str_equal(pattern, first->name->key) ||
                     g_strcmp0(pattern, first->symbol) == 0;
    const struct step steps[] = {{IDENTITY_ARGUMENTS, pair_overloads, MATCH_ALIAS},
                                 {IDENTITY_ANY, pair_instantiations, MATCH_ALIAS},
                                 {IDENTITY_ANY, names_one ? pair_if_single : NULL, MATCH_ALIAS},
                                 {0}};
    match_nearby(group, steps);
    match_across_files(group, steps);
}

static void match_aliases(struct group group, const GArray *aliases)
{
    for (size_t i = 0; i < aliases->len; i++) {
        g_autoptr(GPtrArray) patterns = g_ptr_array_new();
        struct renaming renaming = {&g_array_index(aliases, struct alias, i), patterns};
        g_ptr_array_add(patterns, renaming.alias->new_pattern);
        for (size_t j = i + 1; j < aliases->len; j++) {
            const struct alias *later = &g_array_index(aliases, struct alias, j);
            if (g_str_equal(later->old_pattern, patterns->pdata[patterns->len - 1]))
                g_ptr_array_add(patterns, later->new_pattern);
        }
        group_divide(group, identify_aliased, pair_aliased, &renaming);
    }
}

/* Files share an external kernel, or a template. Any other name that recurs is a static kernel's.
 */
static void pair_if_external(struct group group, void *data)
{
    const struct candidate *first = group.members[SIDE_BEFORE][0];
    bool is_single = group.count[SIDE_BEFORE] == 1 && group.count[SIDE_AFTER] == 1;
    if (!candidate_is_file_local(first) && !candidate_is_file_local(group.members[SIDE_AFTER][0]) &&
        !first->unnumbered && (is_single || first->parts.arguments.at))
        pair_namesakes(group, data);
}

static void match_candidates(struct group group, const struct policy *policy)
{
    /* Lambda numbers come first: after an insertion, the same symbol means another kernel. */
    static const struct step tiers[][4] = {
        {{IDENTITY_UNNUMBERED, pair_renumbered, MATCH_TEMPLATE},
         {IDENTITY_SYMBOL, pair_namesakes, MATCH_SYMBOL},
         {IDENTITY_KEY, pair_namesakes, MATCH_KEY}},
        {{IDENTITY_INSTANCE, pair_overloads, MATCH_PARAMETERS}},
        {{IDENTITY_FAMILY, pair_instantiations, MATCH_TEMPLATE}},
    };
    static const struct step nested[] = {
        {IDENTITY_FAMILY, pair_nested_instantiations, MATCH_TEMPLATE}, {0}};
    static const struct step external[] = {{IDENTITY_KEY, pair_if_external, MATCH_KEY}, {0}};
    static const struct step renamed[] = {{IDENTITY_CODE, pair_renamed, MATCH_CODE}, {0}};

    for (size_t i = 0; i < G_N_ELEMENTS(tiers); i++)
        match_nearby(group, tiers[i]);
    if (policy)
        match_aliases(group, policy->aliases);
    match_nearby(group, nested);
    match_across_files(group, external);
    /* Any other kernel that moved looks just like one removed here and another added there. */
    group.unproven = true;
    for (size_t i = 0; i < G_N_ELEMENTS(tiers); i++)
        match_across_files(group, tiers[i]);
    group.unproven = false;
    match_nearby(group, renamed);
    match_across_files(group, renamed);
}

struct configuration_pass {
    const struct policy *policy;
    bool is_exact;
    enum side unstated; /* otherwise, the side whose records state none, and so may be of any */
};

static uint64_t identify_configuration(const struct candidate *candidate, enum side side,
                                       void *data)
{
    const struct configuration_pass *pass = data;
    const char *configuration = build_configuration(candidate->record);
    return pass->is_exact ? hash_text(configuration, 0) | 1
                          : (side == pass->unstated) == !configuration;
}

static void match_in_configuration(struct group group, void *data)
{
    match_candidates(group, ((const struct configuration_pass *)data)->policy);
}

static void match_configurations(struct group group, const struct policy *policy)
{
    struct configuration_pass passes[] = {
        {policy, true}, {policy, false, SIDE_BEFORE}, {policy, false, SIDE_AFTER}};
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        group_divide(group, identify_configuration, match_in_configuration, &passes[i]);
}

static int compare_records(const void *left, const void *right)
{
    return record_compare(*(const struct record *const *)left,
                          *(const struct record *const *)right);
}

void match_equal_records(const GPtrArray *before, const GPtrArray *after, GArray *matches,
                         GPtrArray *rest[2])
{
    /* Equal records of `before` form a chain, headed by the first. Indexes count from 1. */
    g_autoptr(GHashTable) firsts = record_table_new();
    g_autofree guint *unused = g_new0(guint, before->len + 1);
    g_autofree guint *next = g_new0(guint, before->len + 1);
    for (guint i = 1; i <= before->len; i++) {
        guint first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, before->pdata[i - 1]));
        if (!first)
            g_hash_table_insert(firsts, before->pdata[i - 1], GUINT_TO_POINTER(first = i));
        next[i] = unused[first];
        unused[first] = i;
    }
    for (guint i = 0; i < after->len; i++) {
        guint first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, after->pdata[i]));
        if (!unused[first]) {
            g_ptr_array_add(rest[SIDE_AFTER], after->pdata[i]);
            continue;
        }
        struct match match = {before->pdata[unused[first] - 1], after->pdata[i], MATCH_SYMBOL};
        unused[first] = next[unused[first]];
        if (matches)
            g_array_append_val(matches, match);
    }
    for (guint first = 1; first <= before->len; first++)
        for (guint i = unused[first]; i; i = next[i])
            g_ptr_array_add(rest[SIDE_BEFORE], before->pdata[i - 1]);
    g_ptr_array_sort(rest[SIDE_BEFORE], compare_records);
    g_ptr_array_sort(rest[SIDE_AFTER], compare_records);
}

GArray *match_records(const GPtrArray *before, const GPtrArray *after, const struct policy *policy)
{
    GArray *matches = g_array_sized_new(false, false, sizeof(struct match), after->len);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    GPtrArray *rest[2] = {earlier, later};
    match_equal_records(before, after, matches, rest);
    match_same_symbols(rest, matches);

    if (earlier->len + later->len == 0)
        return matches;
    g_auto(candidates_t) candidates = candidates_make(earlier, later);
    match_configurations(candidates.group, policy);

    for (size_t i = 0; i < earlier->len + later->len; i++) {
        struct match removal = {.before = candidates.all[i].record};
        if (i >= earlier->len)
            g_array_append_val(matches, candidates.all[i].match);
        else if (!candidates.all[i].paired)
            g_array_append_val(matches, removal);
    }
    return matches;
}

void match_carry_profile(const GArray *matches, struct profile *profile)
{
    g_autofree struct succession *successions = g_new(struct succession, matches->len);
    size_t count = 0;
    for (guint i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        bool doubtful =
            match->doubtful && match->before && usage_differs(match->before, match->after, NULL);
        if (match->after)
            successions[count++] = (struct succession){match->before, match->after, doubtful};
    }
    profile_follow(profile, successions, count);
}

const char *match_tier_name(enum match_tier tier)
{
    static const char *const names[] = {NULL,       "symbol", "key",  "parameters",
                                        "template", "alias",  "code", "instantiation",
                                        "name",     "file"};
    return names[tier];
}
