#include "lib/api/view.h"

#include "lib/api/scope.h"
#include "lib/history/profiles.h"
#include "lib/verdict/loaded_code.h"

struct view *view_open(const struct api_request *request, const struct build *build, GError **error)
{
    struct session *session = request->session;
    struct launch_overrides overrides;
    const char *branch = scope_branch(request, build->project_id);
    g_autoptr(branch_history_t) history = branch_history_load(
        session, build->project_id, branch ? branch : build->branch, build->variant, error);
    if (!history || !parameters_get_launch(request->params, &overrides, error))
        return NULL;
    g_autoptr(policy_t) policy = scope_policy(request, branch_history_policy_id(history), error);
    struct profile *profile;
    if (!policy || !profile_for_build(session, build, policy, &profile, error))
        return NULL;
    struct view *view = g_new(struct view, 1);
    *view = (struct view){.profile = profile,
                          .assessor = assessor_new(policy, &overrides),
                          .table = kernel_table_get(api_tables(request->api), session, build),
                          .records = facts_new()};
    view->policy = g_steal_pointer(&policy);
    assessor_use_profile(view->assessor, profile);
    if (assessor_targets_choose_code(view->assessor)) {
        for (size_t i = 0; i < view->table->records->len; i++)
            facts_add(view->records, view->table->records->pdata[i]);
        assessor_use_build(view->assessor, view->records);
    }
    return view;
}

void view_close(struct view *view)
{
    assessor_free(view->assessor);
    facts_free(view->records);
    kernel_table_unref(view->table);
    profile_free(view->profile);
    policy_free(view->policy);
    g_free(view);
}

GArray *view_statuses(const struct api_request *request, int64_t project_id, const char *branch,
                      GError **error)
{
    return branch_statuses(api_store(request->api), request->session, project_id, branch,
                           json_get_text(request->params, "arch"),
                           api_get_options(request->api).derives_in_background, error);
}
