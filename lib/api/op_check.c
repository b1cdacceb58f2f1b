/* Judges a stored build, or a fresh log, against its baseline. */
#include "lib/api/scope.h"
#include "lib/base/system.h"
#include "lib/history/check.h"
#include "lib/history/stored_verdict.h"
#include "lib/input/input.h"
#include "lib/report/build_json.h"
#include "lib/report/changes_csv.h"
#include "lib/report/comparison_json.h"
#include "lib/store/projects.h"

static bool choose_baseline(const struct api_request *request, const struct build *build,
                            struct baseline *baseline, GError **error)
{
    struct baseline_choice choice = {json_get_text(request->params, "base"),
                                     json_get_text(request->params, "base_variant"),
                                     json_get_bool(request->params, "allow_first")};
    g_autoptr(ancestry_t) ancestry = scope_ancestry(request, build, error);
    return ancestry &&
           check_choose_baseline(request->session, ancestry, build, choice, baseline, error);
}

/* `fresh` holds the records of a build that is not stored, or is NULL. */
static json_t *judge(const struct api_request *request, const struct build *build,
                     const struct baseline *baseline, const struct policy *policy,
                     struct facts *fresh, GError **error)
{
    struct launch_overrides overrides;
    if (!parameters_get_launch(request->params, &overrides, error))
        return NULL;
    g_autoptr(stored_verdict_t) verdict = stored_verdict_new(&(struct stored_request){
        request->session, build, baseline->build, policy, &overrides, EXTENT_AUDIT, fresh});
    json_t *result = comparison_json_limited(verdict->comparison,
                                             json_get_int(request->params, "limit", INT32_MAX));
    comparison_json_add_builds(result, build, baseline);
    json_put_text(result, "project", json_get_text(request->params, "project"));
    return result;
}

static json_t *check_stored(const struct api_request *request, GError **error)
{
    g_autoptr(build_t) build = scope_build(request, error);
    if (!build || !judge_require_shards(request->session, build, error))
        return NULL;
    if (json_object_get(request->params, "target_branch"))
        build->target_branch = json_get_text(request->params, "target_branch");
    g_auto(baseline_t) baseline = {0};
    g_autoptr(policy_t) policy = scope_policy(request, build->policy_id, error);
    if (!policy || !choose_baseline(request, build, &baseline, error))
        return NULL;
    return judge(request, build, &baseline, policy, NULL, error);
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

    g_autofree char *default_branch = store_default_branch(request->session, project_id);
    struct build build = {.project_id = project_id,
                          .commit = json_get_text_or(params, "commit", UNCOMMITTED),
                          .branch = json_get_text_or(params, "branch", default_branch),
                          .variant = json_get_text_or(params, "variant", DEFAULT_VARIANT),
                          .known_ancestor = json_get_text(params, "known_ancestor"),
                          .target_branch = json_get_text(params, "target_branch"),
                          .toolkit = json_get_text(params, "toolkit"),
                          .time = time_now(),
                          .status = facts->failed ? BUILD_FAILED : BUILD_COMPLETE,
                          .shards_received = 1,
                          .shards_expected = 1};
    g_auto(baseline_t) baseline = {0};
    if (!choose_baseline(request, &build, &baseline, error))
        return NULL;
    g_autoptr(policy_t) policy =
        scope_policy(request, baseline.build ? baseline.build->policy_id : 0, error);
    if (!policy || !check_prepare_fresh(request->session, &build, baseline.build, policy, partial,
                                        facts, error))
        return NULL;
    return judge(request, &build, &baseline, policy, facts, error);
}

// clang-format off
#define CHECK_PARAMETERS \
    {"base", PARAMETER_LABEL, "Compare with this commit's build"}, \
    {"base_variant", PARAMETER_LABEL, "Compare with this variant, of the same commit or of base"}, \
    {"allow_first", PARAMETER_FLAG, "Let a build pass that nothing was built before"}, \
    {"limit", PARAMETER_NUMBER, "List only this many changes, the worst"}, \
    POLICY_PARAMETER, \
    LAUNCH_PARAMETERS
// clang-format on

const struct operation check_operation = {
    .name = "check",
    .method = "GET",
    .path = "/api/v1/projects/{project}/check",
    .summary = "Judge a stored build against its baseline, or against any other",
    .transaction = TRANSACTION_READ,
    .parameters = (const struct parameter[]){BUILD_PARAMETERS,
                                             CHECK_PARAMETERS,
                                             {"target_branch", PARAMETER_LABEL,
                                              "The branch that this one is merged into"},
                                             {0}},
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
            {"toolkit", PARAMETER_LABEL, "The CUDA version"},
            {"partial", PARAMETER_FLAG, "Take the kernels that the log lacks from the baseline"},
            {0},
        },
    .run = check_fresh,
    .rows = "changes",
    .columns = change_columns,
};
