#include "lib/api/view.h"

#include "lib/api/scope.h"

struct view *view_open(const struct api_request *request, const struct build *build, GError **error)
{
    struct launch_overrides overrides;
    const char *branch = json_get_text(request->params, "branch");
    g_autoptr(branch_history_t) line =
        branch_history_load(request->session, build->project_id, branch ? branch : build->branch,
                            build->variant, error);
    if (!line || !parameters_get_launch(request->params, &overrides, error))
        return NULL;
    struct policy *policy = scope_policy(request, branch_history_policy_id(line), error);
    if (!policy)
        return NULL;
    g_autofree char *opinion =
        kernel_table_opinion(branch_history_policy_id(line), request->params);
    struct view *view = g_new(struct view, 1);
    view->policy = policy;
    view->assessor = assessor_new(policy, &overrides);
    view->table = kernel_table_get(request, build, view->assessor, opinion);
    return view;
}

void view_close(struct view *view)
{
    kernel_table_unref(view->table);
    assessor_free(view->assessor);
    policy_free(view->policy);
    g_free(view);
}
