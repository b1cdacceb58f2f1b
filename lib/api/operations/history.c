/* Kernels' numbers through the builds of a branch. */
#include "lib/api/history_scope.h"
#include "lib/report/culprit_json.h"
#include "lib/report/history_json.h"
#include "lib/report/regression_json.h"
#include "lib/store/source_lines.h"

/* Bounds an answer's memory. `series_total` says how many series there would be. */
#define POINTS_MAX 60000
#define SERIES_ALWAYS 8

static json_t *series_regressions_json(struct session *session,
                                       const struct series_context *context, const struct run *end)
{
    g_autoptr(facts_t) memory = facts_new();
    g_autoptr(GArray) culprits = culprits_of_series(session, context, end, memory);
    json_t *rows = json_array();
    for (size_t i = 0; i < culprits->len; i++) {
        const struct culprit *culprit = &g_array_index(culprits, struct culprit, i);
        json_t *row = regression_json(session, culprit, context->assessor);
        json_put_text(row, "advice", culprit->advice);
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Series are in the order of their last builds, so each of those is read once. */
static void put_lines(json_t *all_series, struct session *session, const struct lineage *lineage)
{
    struct run *const *ends = (struct run *const *)lineage->ends->pdata;
    for (size_t first = 0, next = 0; first < json_array_size(all_series); first = next) {
        g_autoptr(facts_t) kernels = facts_new();
        for (; next < json_array_size(all_series) && ends[next]->last == ends[first]->last; next++)
            facts_add(kernels, ends[next]->record);
        g_autoptr(build_t) build =
            store_load_build(session, lineage->timeline->moments[ends[first]->last].build_id);
        if (!build)
            return;
        store_attach_lines(session, build, kernels);
        for (size_t i = first; i < next; i++)
            json_put_lines(json_array_get(all_series, i),
                           facts_at(kernels, RECORD_KERNEL, i - first), build->commit_url);
    }
}

static json_t *run(const struct api_request *request, GError **error)
{
    /* The indexes come first, since opening one may move the session on. */
    g_autoptr(regression_index_t) index = scope_regression_index(request, error);
    if (!index)
        return NULL;
    const struct branch_history *history = index->history;
    g_autoptr(regression_index_t) inherited =
        history->is_default_branch
            ? NULL
            : scope_index_of(request, history->project_id, NULL, history->variant, NULL);
    g_auto(lineage_scope_t) scope = {0};
    if (!lineage_scope_load(&scope, request, error))
        return NULL;
    g_autoptr(assessor_t) assessor = assessor_new(index->policy, NULL);
    struct series_context context = {scope.lineage, index->id, inherited ? inherited->id : 0,
                                     assessor};

    const GPtrArray *ends = scope.lineage->ends;
    bool compact = json_get_bool(request->params, "compact");
    json_t *builds = timeline_json(scope.lineage->timeline);
    json_t *all_series = json_array();
    size_t point_count = 0;
    for (size_t i = 0; i < ends->len && (compact || point_count < POINTS_MAX || i < SERIES_ALWAYS);
         i++) {
        json_t *series = series_json(scope.lineage, ends->pdata[i], builds, compact);
        json_put(series, "regressions",
                 series_regressions_json(request->session, &context, ends->pdata[i]));
        point_count += json_array_size(json_object_get(series, "points"));
        json_array_append_new(all_series, series);
    }
    put_lines(all_series, request->session, scope.lineage);
    return json_pack("{sssssososisb}", "branch", history->branch, "variant", history->variant,
                     "builds", builds, "series", all_series, "series_total", (int)ends->len,
                     "deriving", index->deriving || (inherited && inherited->deriving));
}

const struct operation history_operation = {
    .name = "history",
    .method = "GET",
    .path = "/api/v1/projects/{project}/history",
    .summary = "Kernels' numbers through a branch's builds, across renames",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){LINEAGE_PARAMETERS,
                                             {"limit", PARAMETER_NUMBER, "Only the newest builds"},
                                             {"compact", PARAMETER_FLAG,
                                              "One point for each span of builds without a change"},
                                             {0}},
    .run = run,
};
