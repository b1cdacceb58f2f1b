/* Changes a project's settings. */
#include "lib/api/scope.h"
#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/history/branch_name.h"
#include "lib/store/projects.h"

static json_t *run(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    int64_t project_id = scope_project(request, error);
    if (!project_id)
        return NULL;
    const char *branch =
        branch_name_resolve(session, project_id, json_get_text(request->params, "default_branch"));
    if (!store_branch_has_builds(session, project_id, branch)) {
        g_autofree char *choices = list_choices(store_list_branches(session, project_id));
        return fail_null(error, ERROR_NOT_FOUND,
                         "branch '%s' has no build (branches: %s); for a new one, give "
                         "--default-branch with its first upload",
                         branch, choices);
    }
    store_declare_default_branch(session, project_id, branch);
    return json_pack("{so}", "default_branch", json_text(branch));
}

const struct operation settings_operation = {
    .name = "settings",
    .method = "POST",
    .path = "/api/v1/projects/{project}/settings",
    .summary = "Set the project's default branch",
    .access = ACCESS_ADMIN,
    .body = BODY_JSON,
    .transaction = TRANSACTION_WRITE,
    .parameters =
        (const struct parameter[]){
            PROJECT_PARAMETER, {"default_branch", PARAMETER_LABEL, "The main line", true}, {0}},
    .run = run,
};
