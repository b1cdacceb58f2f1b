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
    return scope_index_of(request, project_id, json_get_text(request->params, "branch"),
                          json_get_text(request->params, "variant"), error);
}

bool lineage_scope_load(struct lineage_scope *scope, const struct api_request *request,
                        GError **error)
{
    const json_t *params = request->params;
    scope->history = scope_branch_history(request, error);
    if (!scope->history || !parameters_get_launch(params, &scope->overrides, error) ||
        !scope_check_arch(request, scope->history->project_id, error))
        return false;
    scope->policy = scope_policy(request, branch_history_policy_id(scope->history), error);
    if (!scope->policy)
        return false;
    struct lineage_query query = {json_get_text(params, "pattern"), json_get_text(params, "arch"),
                                  json_get_text(params, "source"),
                                  (int)json_get_int(params, "limit", 0), &scope->overrides};
    scope->lineage = lineage_trace(request->session, scope->history, scope->policy, &query, error);
    return scope->lineage != NULL;
}

void lineage_scope_clear(struct lineage_scope *scope)
{
    lineage_free(scope->lineage);
    g_clear_pointer(&scope->policy, policy_free);
    branch_history_free(scope->history);
}
