#include "lib/verdict/change_order.h"

#include "lib/kernel/name.h"

static int larger_first(double left, double right)
{
    return (left < right) - (left > right);
}

static double share_of(const struct change *change)
{
    return change->runs ? change->runs->time_share : 0;
}

int change_compare_importance(const struct change *left, const struct change *right)
{
    int order = larger_first(left->severity != VERDICT_PASS, right->severity != VERDICT_PASS);
    order = order ? order : larger_first(left->runs != NULL, right->runs != NULL);
    order = order ? order : larger_first(left->severity, right->severity);
    order = order ? order : larger_first(share_of(left), share_of(right));
    return order ? order : larger_first(left->cost, right->cost);
}

static int compare_groups(const struct change *left, const struct change *right)
{
    const struct record *first = change_subject(left), *second = change_subject(right);
    int order =
        g_strcmp0(first->name ? first->name->family : "", second->name ? second->name->family : "");
    order = order ? order : g_strcmp0(first->arch, second->arch);
    return order ? order : larger_first(left->runs != NULL, right->runs != NULL);
}

static int compare_or_null(const struct record *left, const struct record *right)
{
    return left && right ? record_compare(left, right) : !left - !right;
}

/* Changes are large, so it is these that are sorted. */
struct place {
    const struct change *change;
    const struct change *leader; /* the first of its group */
};

static int compare_within_groups(const void *left_place, const void *right_place)
{
    const struct change *left = ((const struct place *)left_place)->change;
    const struct change *right = ((const struct place *)right_place)->change;
    int order = compare_groups(left, right);
    order = order ? order : change_compare_importance(left, right);
    order = order ? order : compare_or_null(left->match.after, right->match.after);
    return order ? order : compare_or_null(left->match.before, right->match.before);
}

static int compare_leaders(const void *left, const void *right)
{
    return change_compare_importance(((const struct place *)left)->leader,
                                     ((const struct place *)right)->leader);
}

/* Moves each change to its place by following the cycles of the permutation, to need no copy. */
static void permute(struct change *changes, struct place *places, size_t count)
{
    for (size_t start = 0; start < count; start++) {
        struct change displaced = changes[start];
        for (size_t to = start; places[to].change;) {
            size_t from = (size_t)(places[to].change - changes);
            places[to].change = NULL;
            changes[to] = from == start ? displaced : changes[from];
            to = from;
        }
    }
}

void changes_sort(GArray *changes)
{
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(struct place), changes->len);
    struct place *places = (struct place *)g_array_set_size(order, changes->len)->data;
    for (size_t i = 0; i < changes->len; i++)
        places[i].change = &g_array_index(changes, struct change, i);
    g_array_sort(order, compare_within_groups);
    for (size_t i = 0; i < changes->len; i++) {
        bool follows = i > 0 && compare_groups(places[i - 1].leader, places[i].change) == 0;
        places[i].leader = follows ? places[i - 1].leader : places[i].change;
    }
    g_array_sort(order, compare_leaders); /* stable, so groups stay together */
    permute((struct change *)changes->data, places, changes->len);
}
