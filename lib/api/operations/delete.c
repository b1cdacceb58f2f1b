/* Deletes builds and projects. */
#include "lib/api/scope.h"
#include "lib/base/system.h"
#include "lib/history/deletion.h"
#include "lib/report/build_json.h"
#include "lib/store/ids.h"
#include "lib/store/projects.h"
#include "lib/store/tokens.h"

/* Returns what was, or would be, deleted. */
static json_t *delete_builds(struct session *session, int64_t project_id, const GArray *ids,
                             bool dry_run)
{
    json_t *deleted = json_array();
    for (size_t i = 0; i < ids->len; i++)
        json_array_append_new(deleted, build_json_by_id(session, ids_at(ids, i)));
    if (!dry_run)
        deletion_apply(session, project_id, ids);
    return json_pack("{sosisb}", "builds", deleted, "build_count", (int)ids->len, "dry_run",
                     dry_run);
}

static json_t *prune(const struct api_request *request, GError **error)
{
    int64_t project_id = scope_project(request, error);
    if (!project_id)
        return NULL;
    int64_t limit = time_now() - json_get_int(request->params, "older_than", 0) * SECONDS_PER_DAY;
    g_autofree const char **kept = scope_list(request, "keep");
    g_autoptr(GArray) ids = deletion_find_old(request->session, project_id, limit, kept, error);
    if (!ids)
        return NULL;
    return delete_builds(request->session, project_id, ids,
                         json_get_bool(request->params, "dry_run"));
}

const struct operation prune_operation = {
    .name = "prune",
    .method = "POST",
    .path = "/api/v1/projects/{project}/prune",
    .summary = "Delete old builds that are not in the default branch's history",
    .access = ACCESS_ADMIN,
    .body = BODY_JSON,
    .transaction = TRANSACTION_WRITE,
    .parameters =
        (const struct parameter[]){
            PROJECT_PARAMETER,
            {"older_than", PARAMETER_NUMBER, "The age in days from which a build goes", true},
            {"keep", PARAMETER_LIST, "Other branches whose history stays; * and ? are wildcards"},
            {"dry_run", PARAMETER_FLAG, "Only list them"},
            {0},
        },
    .run = prune,
};

static json_t *delete_build(const struct api_request *request, GError **error)
{
    g_autoptr(build_t) build = scope_build(request, error);
    if (!build)
        return NULL;
    g_autoptr(GArray) ids = ids_new();
    ids_add(ids, build->id);
    return delete_builds(request->session, build->project_id, ids, false);
}

const struct operation delete_build_operation = {
    .name = "delete_build",
    .method = "DELETE",
    .path = "/api/v1/projects/{project}/build",
    .summary = "Delete one build",
    .access = ACCESS_ADMIN,
    .transaction = TRANSACTION_WRITE,
    .parameters =
        (const struct parameter[]){PROJECT_PARAMETER,
                                   {"commit", PARAMETER_LABEL, "The build's commit", true},
                                   {"variant", PARAMETER_LABEL, "The build configuration"},
                                   {0}},
    .run = delete_build,
};

static json_t *delete_project(const struct api_request *request, GError **error)
{
    int64_t project_id = scope_project(request, error);
    if (!project_id)
        return NULL;
    json_int_t count = store_count_builds(request->session, project_id, NULL, NULL);
    store_delete_project(request->session, project_id);
    /* A token names its project, so it would open the next one to take that name. */
    tokens_remove_of_project(request->session, json_get_text(request->params, "project"));
    return json_pack("{sI}", "build_count", count);
}

const struct operation delete_project_operation = {
    .name = "delete_project",
    .method = "DELETE",
    .path = "/api/v1/projects/{project}",
    .summary = "Delete a project and all its history, and revoke its tokens",
    .access = ACCESS_ADMIN,
    .transaction = TRANSACTION_WRITE,
    .parameters = (const struct parameter[]){PROJECT_PARAMETER, {0}},
    .run = delete_project,
};
