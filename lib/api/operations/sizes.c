/* Code size through the builds of a branch, in total and by file. */
#include "lib/api/scope.h"
#include "lib/history/code_sizes.h"
#include "lib/report/history_json.h"

#define BUILDS_BY_DEFAULT 120
#define BUILDS_MAX 2000

static json_t *sizes_json(const int64_t *bytes, int length)
{
    json_t *sizes = json_array();
    for (int i = 0; i < length; i++)
        json_array_append_new(sizes,
                              bytes[i] == SIZE_UNKNOWN ? json_null() : json_integer(bytes[i]));
    return sizes;
}

static json_t *run(const struct api_request *request, GError **error)
{
    int order;
    g_autoptr(branch_history_t) history = scope_branch_history(request, error);
    if (!history || !scope_check_arch(request, history->project_id, error) ||
        !parameters_get_choice(request->params, "sort", "size growth", &order, error))
        return NULL;
    int64_t limit = json_get_int(request->params, "limit", BUILDS_BY_DEFAULT);
    g_autoptr(timeline_t) timeline =
        store_load_timeline(request->session, history->head, (int)CLAMP(limit, 1, BUILDS_MAX));
    g_autoptr(GArray) files = code_sizes_by_file(request->session, timeline,
                                                 json_get_text(request->params, "arch"), order);

    g_autofree int64_t *totals = g_new0(int64_t, timeline->length + 1);
    json_t *rows = json_array();
    for (size_t i = 0; i < files->len; i++) {
        const struct file_sizes *file = &g_array_index(files, struct file_sizes, i);
        for (int k = 0; k < timeline->length; k++)
            totals[k] = MIN(totals[k], file->bytes[k]) == SIZE_UNKNOWN ? SIZE_UNKNOWN
                                                                       : totals[k] + file->bytes[k];
        json_t *row = json_object();
        json_put_text(row, "source", file->source);
        json_put_text(row, "family", file->family);
        json_put_bool(row, "removed", file->bytes[timeline->length - 1] == 0);
        int64_t growth;
        json_put(row, "growth",
                 file_growth(file, timeline->length, &growth) ? json_integer(growth) : NULL);
        json_put(row, "sizes", sizes_json(file->bytes, timeline->length));
        json_array_append_new(rows, row);
    }
    return json_pack("{sssssososo}", "branch", history->branch, "variant", history->variant,
                     "builds", timeline_json(timeline), "totals",
                     sizes_json(totals, timeline->length), "files", rows);
}

const struct operation sizes_operation = {
    .name = "sizes",
    .method = "GET",
    .path = "/api/v1/projects/{project}/sizes",
    .summary = "Code size through a branch's builds, in total and by file",
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){
            BRANCH_PARAMETERS,
            ARCH_PARAMETER,
            {"sort", PARAMETER_LABEL, "size (the default) or growth: the largest file first"},
            {"limit", PARAMETER_NUMBER,
             "This many of the newest builds (default: 120, at most 2000)"},
            {0},
        },
    .run = run,
};
