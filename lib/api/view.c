#include "lib/api/view.h"

#include "lib/api/scope.h"
#include "lib/history/profiles.h"

/* Tells apart the stored policies, and a request's own policy and launch parameters. */
static char *cache_key(int64_t policy_id, const json_t *params)
{
    g_autoptr(json_t) parts =
        json_pack("[IO?O?O?O?]", (json_int_t)policy_id, json_object_get(params, "policy"),
                  json_object_get(params, "gpu"), json_object_get(params, "block_size"),
                  json_object_get(params, "dynamic_smem"));
    return json_dumps(parts, JSON_COMPACT);
}

struct view *view_open(const struct api_request *request, const struct build *build, GError **error)
{
    struct launch_overrides overrides;
    const char *branch = json_get_text(request->params, "branch");
    g_autoptr(branch_history_t) history =
        branch_history_load(request->session, build->project_id, branch ? branch : build->branch,
                            build->variant, error);
    if (!history || !parameters_get_launch(request->params, &overrides, error))
        return NULL;
    struct policy *policy = scope_policy(request, branch_history_policy_id(history), error);
    if (!policy)
        return NULL;
    g_autofree char *key = cache_key(branch_history_policy_id(history), request->params);
    struct view *view = g_new(struct view, 1);
    view->policy = policy;
    view->assessor = assessor_new(policy, &overrides);
    view->table =
        kernel_table_get(api_tables(request->api), request->session, build, view->assessor, key);
    return view;
}

void view_close(struct view *view)
{
    kernel_table_unref(view->table);
    assessor_free(view->assessor);
    policy_free(view->policy);
    g_free(view);
}
