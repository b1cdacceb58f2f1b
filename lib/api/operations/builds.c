/* Lists a project's builds. */
#include "lib/api/scope.h"
#include "lib/history/branch_name.h"
#include "lib/history/build_lookup.h"
#include "lib/report/build_json.h"
#include "lib/store/ids.h"
#include "lib/store/tags.h"

static GArray *builds_of_commit(struct session *session, int64_t project_id, const char *commit,
                                GError **error)
{
    g_autoptr(GPtrArray) builds = build_lookup_all(session, project_id, commit, error);
    GArray *ids = builds ? ids_new() : NULL;
    for (size_t i = 0; builds && i < builds->len; i++)
        ids_add(ids, ((const struct build *)builds->pdata[i])->id);
    return ids;
}

struct filter {
    const char *branch; /* either may be NULL */
    const char *variant;
    bool tagged;
    int64_t limit;
    int64_t offset;
};

static bool is_selected(struct session *session, const struct build *build, struct filter filter)
{
    return build && (!filter.tagged || build->tags) &&
           (!filter.variant || g_str_equal(build->variant, filter.variant)) &&
           (!filter.branch || store_build_is_on_branch(session, build->id, filter.branch));
}

/* For the few builds of one commit, or of all releases. */
static json_t *list_among(struct session *session, const GArray *ids, struct filter filter)
{
    json_t *builds = json_array();
    json_int_t total = 0;
    for (size_t i = 0; i < ids->len; i++) {
        g_autoptr(build_t) build = store_load_build(session, ids_at(ids, i));
        if (is_selected(session, build, filter) && total++ >= filter.offset &&
            total - filter.offset <= filter.limit)
            json_array_append_new(builds, build_json(build));
    }
    return json_pack("{sosI}", "builds", builds, "total", total);
}

static json_t *list_all(struct session *session, int64_t project_id, struct filter filter)
{
    g_autoptr(GArray) ids = store_list_builds(session, project_id, filter.branch, filter.variant,
                                              filter.limit, filter.offset);
    json_t *builds = json_array();
    for (size_t i = 0; i < ids->len; i++)
        json_array_append_new(builds, build_json_by_id(session, ids_at(ids, i)));
    return json_pack(
        "{sosI}", "builds", builds, "total",
        (json_int_t)store_count_builds(session, project_id, filter.branch, filter.variant));
}

static json_t *list_builds(const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    struct session *session = request->session;
    int64_t project_id = scope_project(request, error);
    if (!project_id)
        return NULL;
    struct filter filter = {
        branch_name_resolve(session, project_id, json_get_text(params, "branch")),
        json_get_text(params, "variant"), json_get_bool(params, "tagged"),
        json_get_int(params, "limit", INT32_MAX), json_get_int(params, "offset", 0)};
    const char *commit = json_get_text(params, "commit");
    if (!commit && !filter.tagged)
        return list_all(session, project_id, filter);
    g_autoptr(GArray) ids = commit ? builds_of_commit(session, project_id, commit, error)
                                   : store_list_tagged_builds(session, project_id, filter.variant);
    return ids ? list_among(session, ids, filter) : NULL;
}

const struct operation builds_operation = {
    .name = "builds",
    .method = "GET",
    .path = "/api/v1/projects/{project}/builds",
    .summary = "List a project's builds, newest first",
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){PROJECT_PARAMETER,
                                   {"branch", PARAMETER_LABEL, "Only this branch"},
                                   {"variant", PARAMETER_LABEL, "Only this variant"},
                                   {"commit", PARAMETER_LABEL, "Only this commit or tag"},
                                   {"tagged", PARAMETER_FLAG, "Only builds that have a tag"},
                                   PAGE_PARAMETERS,
                                   {0}},
    .run = list_builds,
    .rows = "builds",
    .columns = (const struct column[]){{"commit", "COMMIT", COLUMN_COMMIT},
                                       {"tags", "TAGS", COLUMN_NAME, 5},
                                       {"time", "TIME", COLUMN_TEXT, 1},
                                       {"branch", "BRANCH", COLUMN_NAME},
                                       {"variant", "VARIANT", COLUMN_NAME, 3},
                                       {"status", "STATUS", COLUMN_TEXT},
                                       {"kernel_count", "RECORDS", COLUMN_NUMBER},
                                       {"toolkit", "CUDA", COLUMN_TEXT, 4},
                                       {"subject", "SUBJECT", COLUMN_NAME, 2},
                                       {"ambiguous_count"},
                                       {"carried_count"},
                                       {"shards_received"},
                                       {"shards_expected"},
                                       {0}},
};
