/* Lists projects. */
#include "lib/store/projects.h"
#include "lib/api/scope.h"
#include "lib/api/view.h"
#include "lib/history/branch_name.h"
#include "lib/history/ingest.h"
#include "lib/report/build_json.h"
#include "lib/store/ids.h"
#include "lib/store/symbols.h"

static json_t *statuses_json(const GArray *statuses)
{
    json_t *array = json_array();
    for (size_t i = 0; i < statuses->len; i++) {
        const struct variant_status *status = &g_array_index(statuses, struct variant_status, i);
        json_t *object = json_object();
        json_put_text(object, "variant", status->head->variant);
        json_put(object, "latest", build_json(status->head));
        json_put_text(object, "verdict", status->is_judged ? verdict_name(status->verdict) : NULL);
        json_put_int(object, "open_count", status->open_count);
        json_put_bool(object, "deriving", status->deriving);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *list_projects(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    g_autoptr(GPtrArray) names = store_list_projects(session);
    g_autoptr(json_t) projects = json_array();
    for (size_t i = 0; i < names->len; i++) {
        if (request->only_project && !g_str_equal(request->only_project, names->pdata[i]))
            continue;
        int64_t id = store_find_project(session, names->pdata[i]);
        g_autofree char *branch = store_default_branch(session, id);
        g_autoptr(GArray) statuses = view_statuses(request, id, branch, error);
        if (!statuses)
            return NULL;
        g_autoptr(GArray) newest = store_list_builds(session, id, NULL, NULL, 1, 0);
        g_autoptr(build_t) build = store_load_build(session, newest->len ? ids_at(newest, 0) : 0);
        json_t *project = json_object();
        json_put_text(project, "name", names->pdata[i]);
        json_put_text(project, "default_branch", branch);
        json_put_int(project, "build_count", store_count_builds(session, id, NULL, NULL));
        json_put(project, "last_time", build ? time_json(build->time) : NULL);
        json_put(project, "statuses", statuses_json(statuses));
        json_array_append_new(projects, project);
    }
    return json_pack("{sO}", "projects", projects);
}

const struct operation projects_operation = {
    .name = "projects",
    .method = "GET",
    .path = "/api/v1/projects",
    .summary = "List the projects",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){{0}},
    .run = list_projects,
    .rows = "projects",
    .columns = (const struct column[]){{"name", "PROJECT", COLUMN_NAME},
                                       {"default_branch", "BRANCH", COLUMN_NAME},
                                       {"build_count", "BUILDS", COLUMN_NUMBER},
                                       {"last_time", "NEWEST", COLUMN_TEXT, 1},
                                       {0}},
};

static json_t *describe_project(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    int64_t id = scope_project(request, error);
    if (!id)
        return NULL;
    g_autofree char *branch = store_default_branch(session, id);
    g_autofree char *variant = store_default_variant(session, id, branch);
    const char *named_branch =
        branch_name_resolve(session, id, json_get_text_or(request->params, "branch", branch));
    g_autoptr(GArray) statuses = view_statuses(request, id, named_branch, error);
    if (!statuses)
        return NULL;
    const char *worst = branch_worst_variant(statuses);
    g_autoptr(GPtrArray) branches = store_list_branches(session, id);
    guint uncommitted;
    if (g_ptr_array_find_with_equal_func(branches, UNCOMMITTED_BRANCH, g_str_equal, &uncommitted))
        g_ptr_array_remove_index(branches, uncommitted);
    g_autoptr(GPtrArray) variants = store_list_variants(session, id);
    g_autoptr(GPtrArray) archs = store_list_archs(session, id);
    json_t *project = json_object();
    json_put_text(project, "name", json_get_text(request->params, "project"));
    json_put_text(project, "default_branch", branch);
    json_put_text(project, "default_variant", variant);
    json_put(project, "branches", texts_json(branches));
    json_put(project, "variants", texts_json(variants));
    json_put(project, "archs", texts_json(archs));
    json_put_text(project, "branch", named_branch);
    json_put_text(project, "variant",
                  json_get_text_or(request->params, "variant", worst ? worst : variant));
    json_put(project, "statuses", statuses_json(statuses));
    return project;
}

const struct operation project_operation = {
    .name = "project",
    .method = "GET",
    .path = "/api/v1/projects/{project}",
    .summary = "A project's branches, variants and architectures, and how one branch stands",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){BRANCH_PARAMETERS, {0}},
    .run = describe_project,
};
