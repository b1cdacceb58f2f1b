#include "lib/verdict/change_filter.h"

#include "lib/kernel/name.h"
#include "lib/kernel/search.h"
#include "lib/verdict/change_order.h"

static bool is_of_class(const struct change *change, enum change_class class)
{
    const struct match *match = &change->match;
    enum change_class status = match->after      ? (match->before ? CLASS_CHANGED : CLASS_ADDED)
                               : change->is_lost ? CLASS_LOST
                                                 : CLASS_REMOVED;
    return class == CLASS_ALL || class == status ||
           (class == CLASS_FAIL && change->severity == VERDICT_FAIL) ||
           (class == CLASS_WARN && change->severity == VERDICT_WARN);
}

void change_count(const struct change *change, size_t counts[CLASS_COUNT])
{
    for (enum change_class class = 0; class < CLASS_COUNT; class ++)
        counts[class] += is_of_class(change, class);
}

static bool is_wanted(const struct change_filter *filter, const struct search *search,
                      const struct record *record)
{
    return record && (!filter->arch || g_strcmp0(filter->arch, record->arch) == 0) &&
           (!filter->family ||
            (record->name && g_str_equal(filter->family, record->name->family))) &&
           search_matches(search, record);
}

static int compare_places(const void *left, const void *right)
{
    const struct change *first = *(const struct change *const *)left,
                        *second = *(const struct change *const *)right;
    return (first > second) - (first < second);
}

/* A failing template's passing members must not crowd out the next template's failures. */
static int compare_claims(const void *left, const void *right)
{
    const struct change *first = *(const struct change *const *)left,
                        *second = *(const struct change *const *)right;
    if (first->severity != second->severity)
        return (int)second->severity - (int)first->severity;
    return first->severity == VERDICT_PASS ? change_compare_importance(first, second) : 0;
}

static GPtrArray *cut_page(GPtrArray *matching, size_t offset, size_t limit)
{
    if (offset == 0 && limit >= matching->len)
        return g_ptr_array_ref(matching);
    GPtrArray *page = g_ptr_array_copy(matching, NULL, NULL);
    g_ptr_array_sort(page, compare_claims);
    g_ptr_array_remove_range(page, 0, MIN(offset, page->len));
    g_ptr_array_set_size(page, (int)MIN(limit, page->len));
    g_ptr_array_sort(page, compare_places);
    return page;
}

struct change_selection change_select(const struct comparison *comparison,
                                      const struct change_filter *filter)
{
    g_autoptr(search_t) search = search_new(filter->search);
    struct change_selection selection = {g_ptr_array_new()};
    for (size_t i = 0; i < comparison->changes->len; i++) {
        struct change *change = &g_array_index(comparison->changes, struct change, i);
        if (!is_wanted(filter, search, change->match.after) &&
            !is_wanted(filter, search, change->match.before))
            continue;
        change_count(change, selection.counts);
        if (is_of_class(change, filter->show))
            g_ptr_array_add(selection.matching, change);
    }
    selection.page = cut_page(selection.matching, filter->offset, filter->limit);
    return selection;
}

void change_selection_clear(struct change_selection *selection)
{
    g_ptr_array_unref(selection->matching);
    g_ptr_array_unref(selection->page);
}
