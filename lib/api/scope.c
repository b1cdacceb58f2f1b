#include "lib/api/scope.h"

#include "lib/base/choices.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/store/ids.h"
#include "lib/store/projects.h"
#include "lib/store/symbols.h"

#include <string.h>

int64_t scope_project(const struct api_request *request, GError **error)
{
    const char *name = json_get_text(request->params, "project");
    int64_t id = store_find_project(request->session, name);
    /* The others are not listed: the caller's token may be for this project alone. */
    if (!id)
        fail(error, ERROR_NOT_FOUND,
             "there is no project '%s': ingest a build of it first, or see 'ptxtrack projects'",
             name);
    return id;
}

struct build *scope_find_build(struct session *session, int64_t project_id, const char *commit,
                               const char *variant, GError **error)
{
    g_autoptr(GArray) ids = store_find_builds_by_prefix(session, project_id, commit);
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < ids->len; i++) {
        struct build *build = store_load_build(session, ids_at(ids, i));
        if (!build)
            break;
        g_ptr_array_add(builds, build);
        g_ptr_array_add(variants, g_strdup(build->variant));
        if (strcmp(build->commit, ((struct build *)builds->pdata[0])->commit) != 0)
            return fail_null(error, ERROR_INVALID,
                             "several commits start with %s; give more digits", commit);
    }
    if (!builds->len)
        return fail_null(error, ERROR_NOT_FOUND, "commit %s has no build; ingest one first",
                         commit);
    guint index = 0;
    if ((!variant && builds->len == 1) ||
        g_ptr_array_find_with_equal_func(variants, variant ? variant : DEFAULT_VARIANT, g_str_equal,
                                         &index))
        return g_ptr_array_steal_index(builds, index);
    g_autofree char *choices = list_choices(g_steal_pointer(&variants));
    return fail_null(error, ERROR_NOT_FOUND, "commit %s has no build of variant '%s', only of: %s",
                     commit, variant ? variant : DEFAULT_VARIANT, choices);
}

struct build *scope_build(const struct api_request *request, GError **error)
{
    const char *commit = json_get_text(request->params, "commit");
    if (!commit) {
        g_autoptr(branch_history_t) line = scope_branch_history(request, error);
        return line ? g_steal_pointer(&line->head) : NULL;
    }
    int64_t project_id = scope_project(request, error);
    return project_id ? scope_find_build(request->session, project_id, commit,
                                         json_get_text(request->params, "variant"), error)
                      : NULL;
}

struct branch_history *scope_branch_history(const struct api_request *request, GError **error)
{
    int64_t project_id = scope_project(request, error);
    return project_id ? branch_history_load(request->session, project_id,
                                            json_get_text(request->params, "branch"),
                                            json_get_text(request->params, "variant"), error)
                      : NULL;
}

struct policy *scope_policy(const struct api_request *request, int64_t policy_id, GError **error)
{
    const char *text = json_get_text(request->params, "policy");
    if (text && strlen(text) > LIMIT_POLICY_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "a policy may have at most %d bytes",
                         LIMIT_POLICY_BYTES);
    return text ? policy_parse(text, POLICY_FILE_NAME, error)
                : policy_load(request->session, policy_id, error);
}

bool scope_check_arch(const struct api_request *request, int64_t project_id, GError **error)
{
    const char *arch = json_get_text(request->params, "arch");
    if (!arch)
        return true;
    g_autoptr(GPtrArray) archs = store_list_archs(request->session, project_id);
    if (g_ptr_array_find_with_equal_func(archs, arch, g_str_equal, NULL))
        return true;
    g_autofree char *choices = list_choices(g_steal_pointer(&archs));
    return fail(error, ERROR_NOT_FOUND, "the project was never built for '%s', only for: %s", arch,
                choices);
}
