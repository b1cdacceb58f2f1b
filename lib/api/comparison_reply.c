#include "lib/api/comparison_reply.h"

#include "lib/api/parameters.h"
#include "lib/report/comparison_json.h"

bool parameters_get_change_filter(const json_t *params, struct change_filter *filter,
                                  GError **error)
{
    int show;
    if (!parameters_get_choice(params, "show", CHANGE_CLASS_NAMES, &show, error))
        return false;
    *filter = (struct change_filter){.search = json_get_text(params, "search"),
                                     .arch = json_get_text(params, "arch"),
                                     .family = json_get_text(params, "family"),
                                     .show = show,
                                     .offset = json_get_int(params, "offset", 0),
                                     .limit = json_get_int(params, "limit", INT32_MAX)};
    return true;
}

struct judge_wishes parameters_get_wishes(const json_t *params)
{
    return (struct judge_wishes){json_get_bool(params, "unknown_code"),
                                 json_get_bool(params, "summary") ? SUMMARY_ALWAYS
                                                                  : SUMMARY_IF_LARGE};
}

json_t *comparison_reply(const struct api_request *request, const struct comparison *comparison,
                         const struct change_filter *filter, json_t *extras)
{
    g_auto(change_selection_t) selection = change_select(comparison, filter);
    json_t *head = comparison_head_json(comparison, &selection);
    json_object_update_new(head, extras);
    struct row_sink rows = api_begin_rows(request, head);
    for (size_t i = 0; i < selection.page->len; i++) {
        g_autoptr(json_t) row = change_json(comparison, selection.page->pdata[i]);
        rows.take(row, rows.data);
    }
    return head;
}
