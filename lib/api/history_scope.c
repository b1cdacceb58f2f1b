#include "lib/api/history_scope.h"

/* An operation that takes "recent_first" promises a whole answer unless that is set. */
static bool may_be_deriving(const struct api_request *request)
{
    return api_get_options(request->api).derives_in_background &&
           (!api_find_parameter(request->operation, "recent_first") ||
            json_get_bool(request->params, "recent_first"));
}

struct regression_index *scope_index_of(const struct api_request *request, int64_t project_id,
                                        const char *branch, const char *variant, GError **error)
{
    return (may_be_deriving(request) ? regression_index_open_recent : regression_index_open)(
        api_store(request->api), request->session, project_id, branch, variant, error);
}

struct regression_index *scope_regression_index(const struct api_request *request, GError **error)
{
    int64_t project_id = scope_project(request, error);
    if (!project_id || !scope_check_arch(request, project_id, error))
        return NULL;
    return scope_index_of(request, project_id, scope_branch(request, project_id),
                          json_get_text(request->params, "variant"), error);
}

struct regression_index *scope_trunk_index(const struct api_request *request,
                                           const struct regression_index *index)
{
    const struct branch_history *history = index->history;
    return history->is_default_branch
               ? NULL
               : scope_index_of(request, history->project_id, NULL, history->variant, NULL);
}

bool lineage_scope_load(struct lineage_scope *scope, const struct api_request *request,
                        GError **error)
{
    const json_t *params = request->params;
    /* The indexes come first, since opening one may move the session on. */
    scope->index = scope_regression_index(request, error);
    if (!scope->index || !parameters_get_launch(params, &scope->overrides, error))
        return false;
    const struct branch_history *history = scope->index->history;
    const struct regression_index *trunk = scope->trunk = scope_trunk_index(request, scope->index);
    scope->policy = scope_policy(request, branch_history_policy_id(history), error);
    if (!scope->policy)
        return false;
    struct lineage_query query = {json_get_text(params, "pattern"), json_get_text(params, "arch"),
                                  json_get_text(params, "source"),
                                  (int)json_get_int(params, "limit", 0), &scope->overrides};
    scope->lineage = lineage_trace(request->session, history, scope->policy, &query, error);
    scope->context = (struct series_context){
        scope->lineage, scope->index->id, trunk ? trunk->id : 0,
        trunk ? trunk->history->branch : NULL, assessor_new(scope->index->policy, NULL)};
    return scope->lineage != NULL;
}

void lineage_scope_clear(struct lineage_scope *scope)
{
    lineage_free(scope->lineage);
    g_clear_pointer(&scope->policy, policy_free);
    g_clear_pointer(&scope->context.assessor, assessor_free);
    regression_index_close(scope->trunk);
    regression_index_close(scope->index);
}
