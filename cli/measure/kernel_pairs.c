#include "cli/measure/kernel_pairs.h"

#include "lib/kernel/name.h"

static guint count_launches(const struct side *side, const struct record *kernel)
{
    const GArray *samples = side_samples(side, 0, kernel);
    return samples ? samples->len : 0;
}

static int count_uses(GHashTable *uses, const struct record *kernel)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(uses, kernel));
}

static void add_uses(GHashTable *uses, const struct match *match)
{
    g_hash_table_insert(uses, (void *)match->before,
                        GINT_TO_POINTER(count_uses(uses, match->before) + 1));
    g_hash_table_insert(uses, (void *)match->after, GINT_TO_POINTER(1));
}

/* A kernel that became several has no launches to pair by order. */
static void pair_by_code_and_name(GArray *timed, GHashTable *uses, const struct side sides[2],
                                  const struct policy *policy)
{
    g_autoptr(GArray) matches = match_records(sides[0].launched, sides[1].launched, policy);
    const struct match *first = (struct match *)matches->data, *end = first + matches->len;
    for (const struct match *match = first; match < end; match++)
        if (match->before && match->after)
            add_uses(uses, match);
    for (const struct match *match = first; match < end; match++)
        if (match->after && count_uses(uses, match->before) == 1)
            g_array_append_val(timed, *match);
}

/* A kernel with a new name and new code is known by its place among the launches. */
static void pair_by_place(GArray *timed, GHashTable *uses, const struct side sides[2])
{
    const GPtrArray *old = sides[0].launched, *new = sides[1].launched;
    for (guint i = 0; old->len == new->len &&i < old->len; i++) {
        struct match match = {old->pdata[i], new->pdata[i], MATCH_NONE};
        if (count_uses(uses, match.before) || count_uses(uses, match.after) ||
            count_launches(&sides[0], match.before) != count_launches(&sides[1], match.after))
            continue;
        add_uses(uses, &match);
        g_array_append_val(timed, match);
    }
}

static void keep_unlaunched(struct kernel_pairs *pairs, GHashTable *uses,
                            const struct side sides[2], const struct policy *policy)
{
    g_autoptr(GPtrArray) before = facts_list(sides[0].kernels->facts, RECORD_KERNEL);
    g_autoptr(GPtrArray) after = facts_list(sides[1].kernels->facts, RECORD_KERNEL);
    g_autoptr(GArray) matches = match_records(before, after, policy);
    for (guint i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        if (!match->before || !match->after || match->tier == MATCH_TEMPLATE ||
            count_uses(uses, match->before) || count_uses(uses, match->after))
            continue;
        add_uses(uses, match);
        bool ran_before = count_launches(&sides[0], match->before),
             ran_after = count_launches(&sides[1], match->after);
        if (!ran_before && (ran_after || record_compare(match->before, match->after) != 0))
            facts_add(pairs->judged[0], match->before);
        if (!ran_after && (ran_before || record_compare(match->before, match->after) != 0))
            facts_add(pairs->judged[1], match->after);
    }
}

struct kernel_pairs *kernel_pairs_find(const struct side sides[2], const struct policy *policy,
                                       GError **error)
{
    if (!kernel_names_assign(sides[0].kernels->facts, error) ||
        !kernel_names_assign(sides[1].kernels->facts, error))
        return NULL;
    struct kernel_pairs pairs = {g_array_new(false, false, sizeof(struct match)),
                                 {facts_new(), facts_new()}};
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    pair_by_code_and_name(pairs.timed, uses, sides, policy);
    pair_by_place(pairs.timed, uses, sides);
    for (int side = 0; side < 2; side++)
        for (guint i = 0; i < sides[side].launched->len; i++)
            facts_add(pairs.judged[side], sides[side].launched->pdata[i]);
    keep_unlaunched(&pairs, uses, sides, policy);
    return g_memdup2(&pairs, sizeof pairs);
}

void kernel_pairs_free(struct kernel_pairs *pairs)
{
    g_array_unref(pairs->timed);
    facts_free(pairs->judged[0]);
    facts_free(pairs->judged[1]);
    g_free(pairs);
}
