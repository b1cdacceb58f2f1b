/* Judges a stored build, or a fresh log, against its baseline. */
#include "lib/api/comparison_reply.h"
#include "lib/api/predecessors_json.h"
#include "lib/api/profile_parameter.h"
#include "lib/api/scope.h"
#include "lib/base/system.h"
#include "lib/history/branch_name.h"
#include "lib/history/variants.h"
#include "lib/input/input.h"
#include "lib/report/build_json.h"
#include "lib/report/changes_csv.h"
#include "lib/report/profile_json.h"
#include "lib/store/projects.h"

static json_t *outcomes_json(const GArray *outcomes)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < outcomes->len; i++) {
        const struct variant_outcome *outcome = &g_array_index(outcomes, struct variant_outcome, i);
        json_t *row = json_object();
        json_put_text(row, "variant", outcome->variant);
        json_put_text(row, "verdict", outcome->refusal ? NULL : verdict_name(outcome->verdict));
        json_put_text(row, "reason", outcome->refusal ? outcome->refusal->message : NULL);
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Judges `build`; or, unless `variants` is NULL, all those builds of its commit. */
static json_t *answer(const struct api_request *request, struct build *build,
                      const GPtrArray *variants, GError **error)
{
    const json_t *params = request->params;
    struct launch_overrides overrides;
    struct change_filter filter;
    g_autoptr(policy_t) policy = NULL;
    g_autoptr(ancestry_t) ancestry = scope_ancestry(request, build, error);
    if (!ancestry || !parameters_get_launch(params, &overrides, error) ||
        !parameters_get_change_filter(params, &filter, error) ||
        (json_object_get(params, "policy") && !(policy = scope_policy(request, 0, error))) ||
        (policy && !policy_require_reasons(policy, error)))
        return NULL;
    g_autoptr(source_versions_t) files = scope_source_versions(request, error);
    if (!files)
        return NULL;
    struct check_request wanted = {.session = request->session,
                                   .ancestry = ancestry,
                                   .overrides = &overrides,
                                   .policy = policy,
                                   .branch = json_get_text(params, "branch"),
                                   .target_branch = json_get_text(params, "target_branch"),
                                   .base_commit = json_get_text(params, "base"),
                                   .base_variant = json_get_text(params, "base_variant"),
                                   .allow_first = json_get_bool(params, "allow_first"),
                                   .wishes = parameters_get_wishes(params),
                                   .profile = json_get_text(params, "profile"),
                                   .fresh = build->id ? NULL : request->facts,
                                   .partial = json_get_bool(params, "partial"),
                                   .source_versions = files};
    g_autoptr(GArray) outcomes = NULL;
    g_autoptr(check_t) check =
        variants ? variants_check(&wanted, variants, json_get_bool(params, "all_variants"),
                                  &outcomes, error)
                 : check_run(&wanted, build, error);
    if (!check)
        return NULL;
    json_t *extras = json_object();
    comparison_json_add_builds(extras, check->build, &check->baseline);
    json_put_text(extras, "project", json_get_text(params, "project"));
    if (json_get_bool(params, "with_launches"))
        json_put(extras, "launches",
                 profile_as_judged_json(check->verdict->comparison, check->verdict->after));
    if (json_get_bool(params, "with_predecessors"))
        json_put(extras, "predecessors", predecessors_json(check->verdict->comparison));
    if (outcomes)
        json_put(extras, "variants", outcomes_json(outcomes));
    return comparison_reply(request, check->verdict->comparison, &filter, extras);
}

static json_t *check_stored(const struct api_request *request, GError **error)
{
    if (json_object_get(request->params, "variant") ||
        json_object_get(request->params, "base_variant")) {
        g_autoptr(build_t) build = scope_build(request, error);
        return build ? answer(request, build, NULL, error) : NULL;
    }
    g_autoptr(GPtrArray) builds = scope_commit_builds(request, error);
    return builds ? answer(request, builds->pdata[0], builds, error) : NULL;
}

static json_t *check_fresh(const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    struct facts *facts = request->facts;
    bool partial = json_get_bool(params, "partial");
    /* The very first build of a project may be checked before anything is stored. */
    bool allow_first = json_get_bool(params, "allow_first");
    int64_t project_id = scope_project(request, allow_first ? NULL : error);
    if ((!project_id && !allow_first) ||
        (!partial && !input_require_kernels(facts, "the input", error)))
        return NULL;

    struct build build = {.project_id = project_id,
                          .commit = json_get_text_or(params, "commit", UNCOMMITTED),
                          .branch = json_get_text(params, "branch"),
                          .variant = json_get_text_or(params, "variant", DEFAULT_VARIANT),
                          .known_ancestor = json_get_text(params, "known_ancestor"),
                          .target_branch = json_get_text(params, "target_branch"),
                          .pull_request = json_get_text(params, "pull_request"),
                          .toolkit = json_get_text(params, "toolkit"),
                          .time = time_now(),
                          .status = facts->failed ? BUILD_FAILED : BUILD_COMPLETE,
                          .shards_received = 1,
                          .shards_expected = 1};
    g_autofree char *branch = branch_name_of_upload(request->session, &build);
    build.branch = branch;
    return answer(request, &build, NULL, error);
}

// clang-format off
#define CHECK_PARAMETERS \
    {"base", PARAMETER_LABEL, "Compare with this commit's build"}, \
    {"base_variant", PARAMETER_LABEL, "Compare with this variant, of the same commit or of base"}, \
    {"allow_first", PARAMETER_FLAG, "Let a build pass that nothing was built before"}, \
    CHANGE_FILTER_PARAMETERS, \
    WISH_PARAMETERS, \
    POLICY_PARAMETER, \
    PROFILE_PARAMETER, \
    LAUNCH_PARAMETERS
// clang-format on

static const struct parameter stored_parameters[] = {
    BUILD_PARAMETERS,
    CHECK_PARAMETERS,
    TARGET_PARAMETERS,
    {"ancestry", PARAMETER_LIST, "Lines as from 'git rev-list --parents'"},
    {"all_variants", PARAMETER_FLAG, "With no variant named, refuse if one is still missing"},
    {0},
};

const struct operation check_operation = {
    .name = "check",
    .method = "GET",
    .path = "/api/v1/projects/{project}/check",
    .summary = "Judge a stored build against its baseline, or against any other",
    .transaction = TRANSACTION_READ,
    .parameters = stored_parameters,
    .run = check_stored,
    .rows = "changes",
    .columns = change_columns,
};

const struct operation check_log_operation = {
    .name = "check_log",
    .method = "POST",
    .path = "/api/v1/projects/{project}/check",
    .summary = "Judge a log against its baseline without storing it",
    .body = BODY_FACTS,
    .transaction = TRANSACTION_READ,
    .parameters =
        (const struct parameter[]){
            BRANCH_PARAMETERS,
            {"commit", PARAMETER_LABEL, "The commit that was built"},
            ANCESTRY_PARAMETERS,
            CHECK_PARAMETERS,
            {"pull_request", PARAMETER_LABEL, "The number of the pull request"},
            {"toolkit", PARAMETER_LABEL, "The CUDA version"},
            {"partial", PARAMETER_FLAG, "Take the kernels that the log lacks from earlier builds"},
            SOURCE_VERSIONS_PARAMETER,
            {"with_launches", PARAMETER_FLAG, "Also give the profile that it was judged with"},
            {"with_predecessors", PARAMETER_FLAG,
             "Also give the changed kernels' earlier records, whole"},
            {0},
        },
    .run = check_fresh,
    .rows = "changes",
    .columns = change_columns,
};
