#include "lib/match/same_symbol.h"

#include "lib/kernel/name.h"
#include "lib/kernel/signature.h"

#include <string.h>

static int compare_places(const struct record *left, const struct record *right)
{
    int order = g_strcmp0(left->symbol, right->symbol);
    order = order ? order : g_strcmp0(left->arch, right->arch);
    return order ? order : g_strcmp0(left->source, right->source);
}

static bool is_alone(const GPtrArray *records, guint index)
{
    const struct record *record = records->pdata[index];
    return (index == 0 || compare_places(records->pdata[index - 1], record) != 0) &&
           (index + 1 == records->len || compare_places(record, records->pdata[index + 1]) != 0);
}

/* A lambda's or a line's number may have shifted, so that the symbol now means another kernel. */
static bool may_be_numbered(const struct record *record)
{
    return !record->name || strpbrk(record->name->signature, "#$") ||
           strstr(record->name->signature, "lambda") ||
           signature_line_number(signature_split(record->name->signature).name).at;
}

void match_same_symbols(GPtrArray *rest[2], GArray *matches)
{
    guint first = matches->len;
    for (guint i = 0, k = 0; i < rest[0]->len && k < rest[1]->len;) {
        struct match match = {rest[0]->pdata[i], rest[1]->pdata[k], MATCH_SYMBOL};
        int order = compare_places(match.before, match.after);
        if (order == 0 && is_alone(rest[0], i) && is_alone(rest[1], k) &&
            !may_be_numbered(match.after) &&
            g_strcmp0(build_configuration(match.before), build_configuration(match.after)) == 0)
            g_array_append_val(matches, match);
        i += order <= 0;
        k += order >= 0;
    }
    for (int side = 0; side < 2; side++) {
        guint kept = 0, next = first;
        for (guint i = 0; i < rest[side]->len; i++) {
            const struct match *match =
                next < matches->len ? &g_array_index(matches, struct match, next) : NULL;
            if (match && rest[side]->pdata[i] == (side ? match->after : match->before))
                next++;
            else
                rest[side]->pdata[kept++] = rest[side]->pdata[i];
        }
        g_ptr_array_set_size(rest[side], (int)kept);
    }
}
