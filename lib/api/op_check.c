/* Judges a stored build, or a fresh log, against its baseline. */
#include "lib/api/scope.h"
#include "lib/base/commit.h"
#include "lib/base/error.h"
#include "lib/base/system.h"
#include "lib/history/branch_name.h"
#include "lib/history/build_lookup.h"
#include "lib/history/carry.h"
#include "lib/history/check.h"
#include "lib/history/stored_verdict.h"
#include "lib/input/input.h"
#include "lib/report/build_json.h"
#include "lib/report/changes_csv.h"
#include "lib/report/comparison_json.h"
#include "lib/store/projects.h"

/* One build on its way to a verdict. */
struct check {
    const struct build *build;
    struct ancestry *ancestry;
    struct baseline baseline;
    struct policy *policy;
    struct stored_verdict *verdict;
};

static void check_free(struct check *check)
{
    g_clear_pointer(&check->verdict, stored_verdict_free);
    g_clear_pointer(&check->policy, policy_free);
    g_clear_pointer(&check->ancestry, ancestry_close);
    baseline_clear(&check->baseline);
    g_free(check);
}

typedef struct check check_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(check_t, check_free)

/* `fresh` holds the records of a build that is not stored, or is NULL. */
static struct check *judge(const struct api_request *request, struct build *build,
                           struct facts *fresh, GError **error)
{
    struct session *session = request->session;
    const json_t *params = request->params;
    g_autoptr(check_t) check = g_new0(struct check, 1);
    check->build = build;
    struct launch_overrides overrides;
    struct baseline_choice choice = {json_get_text(params, "base"),
                                     json_get_text(params, "base_variant"),
                                     json_get_bool(params, "allow_first")};
    if (!parameters_get_launch(params, &overrides, error) ||
        !judge_require_shards(session, build, error) ||
        !(check->ancestry = scope_ancestry(request, build, error)) ||
        !check_choose_baseline(session, check->ancestry, build, choice, &check->baseline, error))
        return NULL;
    const struct build *baseline = check->baseline.build;
    check->policy =
        scope_policy(request, fresh && baseline ? baseline->policy_id : build->policy_id, error);
    if (!check->policy ||
        (fresh && !check_prepare_fresh(session, check->ancestry, build, baseline, check->policy,
                                       json_get_bool(params, "partial"), fresh, error)))
        return NULL;
    g_autofree const char **changed_files = scope_list(request, "changed_files");
    if (fresh)
        carry_note_changed_files(fresh, changed_files);
    check->verdict = stored_verdict_new(&(struct stored_request){
        session, build, baseline, check->policy, &overrides, EXTENT_AUDIT, fresh});
    check_add_coverage_notes(session, check->ancestry, build, baseline, check->verdict);
    return g_steal_pointer(&check);
}

static json_t *check_json(const struct api_request *request, const struct check *check)
{
    json_t *result = comparison_json_limited(check->verdict->comparison,
                                             json_get_int(request->params, "limit", INT32_MAX));
    comparison_json_add_builds(result, check->build, &check->baseline);
    json_put_text(result, "project", json_get_text(request->params, "project"));
    return result;
}

/* A commit can be on several branches, and the request says as which one's it is judged. */
static struct check *judge_stored(const struct api_request *request, struct build *build,
                                  GError **error)
{
    const char *branch = branch_name_resolve(request->session, build->project_id,
                                             json_get_text(request->params, "branch"));
    if (branch && !g_str_equal(branch, build->branch) &&
        store_build_is_on_branch(request->session, build->id, branch)) {
        build->branch = branch;
        build->target_branch = NULL;
    }
    build->target_branch = json_get_text_or(request->params, "target_branch", build->target_branch);
    return judge(request, build, NULL, error);
}

/* What became of each variant of a commit. */
struct variant_results {
    struct check *worst;
    GError *refusal; /* of the first variant that must be judged and cannot be */
    json_t *rows;
    GPtrArray *notes;
};

/* `check` is NULL, and `cause` says why, if the variant cannot be judged. Takes over both. */
static void add_variant(struct variant_results *results, const char *variant, struct check *check,
                        GError *cause, bool is_needed)
{
    const char *verdict = check ? verdict_name(check->verdict->comparison->verdict) : NULL;
    json_array_append_new(results->rows, json_pack("{sososo}", "variant", json_text(variant),
                                                   "verdict", json_text(verdict), "reason",
                                                   json_text(cause ? cause->message : NULL)));
    g_ptr_array_add(results->notes, check ? g_strdup_printf("Variant '%s': %s.", variant, verdict)
                                          : g_strdup_printf("Variant '%s' was not judged: %s.",
                                                            variant, cause->message));
    if (check && (!results->worst ||
                  check->verdict->comparison->verdict + g_str_equal(variant, DEFAULT_VARIANT) >
                      results->worst->verdict->comparison->verdict)) {
        struct check *better = results->worst;
        results->worst = check;
        check = better;
    }
    g_clear_pointer(&check, check_free);
    if (cause && is_needed && !results->refusal)
        results->refusal = g_steal_pointer(&cause);
    g_clear_error(&cause);
}

/* A job that names no variant stores the default one. So where there is a default one, that is what
 * must be judged, and the others count as far as they can be. Otherwise all must be. */
static json_t *check_variants(const struct api_request *request, GPtrArray *builds, GError **error)
{
    g_autoptr(GPtrArray) missing = build_lookup_missing_variants(request->session, builds);
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct variant_results results = {.rows = rows, .notes = notes};
    bool has_default =
        g_ptr_array_find_with_equal_func(missing, DEFAULT_VARIANT, g_str_equal, NULL);
    for (size_t i = 0; i < builds->len; i++)
        has_default |= g_str_equal(((struct build *)builds->pdata[i])->variant, DEFAULT_VARIANT);

    for (size_t i = 0; i < builds->len; i++) {
        struct build *build = builds->pdata[i];
        GError *cause = NULL;
        struct check *check = judge_stored(request, build, &cause);
        add_variant(&results, build->variant, check, cause,
                    !has_default || g_str_equal(build->variant, DEFAULT_VARIANT));
    }
    for (size_t i = 0; i < missing->len; i++) {
        const char *variant = missing->pdata[i];
        GError *cause =
            g_error_new(PTX_ERROR, ERROR_NOT_FOUND,
                        "commit %.*s has no build of variant '%s', unlike the commits before it; "
                        "wait for it with --wait, or name another with --variant",
                        SHOWN_COMMIT(((struct build *)builds->pdata[0])->commit), variant);
        add_variant(&results, variant, NULL, cause,
                    has_default ? g_str_equal(variant, DEFAULT_VARIANT)
                                : json_get_bool(request->params, "all_variants"));
    }
    g_autoptr(check_t) worst = results.worst;
    g_autoptr(GError) refusal = results.refusal;
    if (!worst || (refusal && worst->verdict->comparison->verdict != VERDICT_FAIL)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    if (notes->len > 1)
        g_ptr_array_extend_and_steal(worst->verdict->comparison->notes, g_steal_pointer(&notes));
    json_t *result = check_json(request, worst);
    json_put(result, "variants", g_steal_pointer(&rows));
    return result;
}

static json_t *check_stored(const struct api_request *request, GError **error)
{
    if (json_object_get(request->params, "variant") ||
        json_object_get(request->params, "base_variant")) {
        g_autoptr(build_t) build = scope_build(request, error);
        g_autoptr(check_t) check = build ? judge_stored(request, build, error) : NULL;
        return check ? check_json(request, check) : NULL;
    }
    g_autoptr(GPtrArray) builds = scope_commit_builds(request, error);
    return builds ? check_variants(request, builds, error) : NULL;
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
    g_autoptr(check_t) check = judge(request, &build, facts, error);
    return check ? check_json(request, check) : NULL;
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
    .parameters =
        (const struct parameter[]){
            BUILD_PARAMETERS,
            CHECK_PARAMETERS,
            TARGET_PARAMETERS,
            {"ancestry", PARAMETER_LIST, "Lines as from 'git rev-list --parents'"},
            {"all_variants", PARAMETER_FLAG,
             "With no variant named, refuse if one is still missing"},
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
            {"pull_request", PARAMETER_LABEL, "The number of the pull request"},
            {"toolkit", PARAMETER_LABEL, "The CUDA version"},
            {"partial", PARAMETER_FLAG, "Take the kernels that the log lacks from earlier builds"},
            CHANGED_FILES_PARAMETER,
            {0},
        },
    .run = check_fresh,
    .rows = "changes",
    .columns = change_columns,
};
