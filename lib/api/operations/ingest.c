/* The upload of a build, or of one shard of it. */
#include "lib/history/ingest.h"
#include "lib/api/alert.h"
#include "lib/api/profile_parameter.h"
#include "lib/api/scope.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"
#include "lib/base/url.h"
#include "lib/history/branch_name.h"
#include "lib/history/regression_index.h"
#include "lib/input/input.h"
#include "lib/kernel/gap.h"
#include "lib/report/build_json.h"
#include "lib/store/projects.h"
#include "lib/store/tags.h"

#define SHARDS_MAX 10000

static const char *const outcome_names[] = {[INGEST_NEW] = "new",
                                            [INGEST_SAME] = "same",
                                            [INGEST_SHARD] = "shard",
                                            [INGEST_REPLACED] = "replaced"};

static const char *get_free_text(const struct api_request *request, const char *name)
{
    const char *text = json_get_text(request->params, name);
    return text ? facts_text(request->facts, text, (gssize)strnlen(text, LIMIT_NOTE_BYTES)) : NULL;
}

static const char *get_link(const struct api_request *request, const char *name)
{
    g_autofree char *link = url_link_without_secrets(json_get_text(request->params, name));
    return link ? facts_text(request->facts, link, (gssize)strnlen(link, LIMIT_NOTE_BYTES)) : NULL;
}

static bool read_parameters(const struct api_request *request, struct ingest_request *ingest,
                            GError **error)
{
    const json_t *params = request->params;
    const char *shard = json_get_text(params, "shard");
    int64_t shards = json_get_int(params, "shards", shard ? 0 : 1);
    request->facts->failed |= json_get_bool(params, "failed");
    *ingest = (struct ingest_request){
        .build = {.commit = json_get_text(params, "commit"),
                  .branch = json_get_text(params, "branch"),
                  .variant = json_get_text_or(params, "variant", DEFAULT_VARIANT),
                  .toolkit = json_get_text_or(params, "toolkit", request->facts->toolkit),
                  .known_ancestor = json_get_text(params, "known_ancestor"),
                  .target_branch = json_get_text(params, "target_branch"),
                  .pull_request = json_get_text(params, "pull_request"),
                  .subject = get_free_text(request, "subject"),
                  .job_url = get_link(request, "job_url"),
                  .commit_url = get_link(request, "commit_url"),
                  .inputs = get_free_text(request, "inputs"),
                  .time = time_now(),
                  .shards_expected = shards},
        .time_is_given = json_object_get(params, "time"),
        .facts = request->facts,
        .policy_text = json_get_text(params, "policy"),
        .inherit_policy = json_get_bool(params, "inherit_policy"),
        .default_branch = json_get_text(params, "default_branch"),
        .default_branch_guess = json_get_text(params, "default_branch_guess"),
        .branch_head = json_get_text(params, "branch_head"),
        .branch_head_time = time_now(),
        .shard = shard,
        .partial = json_get_bool(params, "partial"),
        .retry = json_get_bool(params, "retry"),
        .replace = json_get_bool(params, "replace")};
    if (shards < 1 || shards > SHARDS_MAX || (!shard && shards > 1))
        return fail(error, ERROR_INVALID,
                    "a shard needs both its own name (shard) and how many the build has (shards, 1 "
                    "to %d)",
                    SHARDS_MAX);
    return parameters_get_time(params, "time", &ingest->build.time, error) &&
           parameters_get_time(params, "branch_head_time", &ingest->branch_head_time, error) &&
           (ingest->partial || input_require_kernels(ingest->facts, "the upload", error));
}

/* A clone may hold an old copy of a tag that has moved, so only the build's own tags move. */
static bool store_tags(const struct api_request *request, const struct build *build, GError **error)
{
    g_autofree const char **known = scope_list(request, "known_tags");
    for (const char **item = known; *item; item++) {
        g_auto(GStrv) words = scope_split_ref("known_tags", *item, error);
        if (!words)
            return false;
        store_set_tag(request->session, build->project_id, words[0], words[1], false);
    }
    g_autofree const char **own = scope_list(request, "tag");
    for (const char **tag = own; *tag; tag++) {
        if (!parameter_check_label("tag", *tag, error))
            return false;
        store_set_tag(request->session, build->project_id, *tag, build->commit, true);
    }
    return true;
}

static json_t *run(const struct api_request *request, GError **error)
{
    struct session *session = request->session;
    const char *project = json_get_text(request->params, "project");
    struct ingest_request ingest;
    g_autoptr(policy_t) policy = scope_policy(request, 0, error);
    if (!policy ||
        !(json_get_bool(request->params, "past_policy") || policy_require_reasons(policy, error)) ||
        !read_parameters(request, &ingest, error))
        return NULL;
    int64_t project_id = store_find_project(session, project);
    ingest.build.project_id = project_id ? project_id : store_add_project(session, project);
    g_autoptr(ancestry_t) ancestry = scope_ancestry(request, &ingest.build, error);
    g_autoptr(source_versions_t) files = ancestry ? scope_source_versions(request, error) : NULL;
    ingest.source_versions = files;
    ingest.ancestry = ancestry;
    enum ingest_outcome outcome = files ? ingest_store(session, &ingest, error) : INGEST_REFUSED;
    if (outcome == INGEST_REFUSED || !store_tags(request, &ingest.build, error))
        return NULL;

    g_autoptr(build_t) build = store_find_build(session, ingest.build.project_id,
                                                ingest.build.commit, ingest.build.variant);
    g_autoptr(json_t) result = build_json(build);
    if (!build)
        return fail_null(error, ERROR_IO, "the build cannot be read back");
    if (!profile_parameter_store(request, build, result, error))
        return NULL;

    g_autofree char *branch = branch_name_of_upload(session, &ingest.build);
    g_autoptr(branch_history_t) history =
        branch_history_load(session, ingest.build.project_id, branch, ingest.build.variant, error);
    if (!history || !regression_index_keep_up(session, history, error))
        return NULL;
    /* Only a branch's newest build is announced: a backfilled one is old news. */
    if (api_get_options(request->api).queue_webhooks && outcome != INGEST_SAME &&
        build->status == BUILD_COMPLETE && history->head->id == build->id &&
        !g_str_equal(branch, UNCOMMITTED_BRANCH))
        alert_queue(session, project, build);
    json_put_text(result, "project", project);
    json_put_text(result, "stored", outcome_names[outcome]);
    json_put(result, "gaps", gaps_json(request->facts));
    json_put(result, "notes", texts_json(request->facts->notes));
    return g_steal_pointer(&result);
}

const struct operation ingest_operation = {
    .name = "ingest",
    .method = "POST",
    .path = "/api/v1/projects/{project}/builds",
    .summary = "Store a build, or one shard of it",
    .access = ACCESS_WRITE,
    .body = BODY_FACTS,
    .transaction = TRANSACTION_WRITE,
    .parameters =
        (const struct parameter[]){
            BRANCH_PARAMETERS,
            {"commit", PARAMETER_LABEL, "The commit that was built", true},
            ANCESTRY_PARAMETERS,
            {"default_branch", PARAMETER_LABEL, "Declares the project's main branch"},
            {"default_branch_guess", PARAMETER_LABEL,
             "The main branch, used only if none is known yet"},
            {"branch_head", PARAMETER_LABEL, "The commit that the branch points at"},
            {"branch_head_time", PARAMETER_LABEL, "When it did, in ISO 8601 (default: now)"},
            {"tag", PARAMETER_LIST, "The commit's tags"},
            {"known_tags", PARAMETER_LIST, "'TAG COMMIT': the tags of earlier commits"},
            {"time", PARAMETER_LABEL, "The commit's time, in ISO 8601 (default: now)"},
            {"subject", PARAMETER_TEXT, "The first line of the commit's message"},
            {"toolkit", PARAMETER_LABEL, "The CUDA version"},
            {"pull_request", PARAMETER_LABEL, "The number of the pull request"},
            {"job_url", PARAMETER_TEXT, "The CI job's page"},
            {"commit_url", PARAMETER_TEXT, "The commit's page"},
            {"inputs", PARAMETER_TEXT, "The paths that the build was read from, a line each"},
            {"policy", PARAMETER_TEXT, "The text of the policy file"},
            {"inherit_policy", PARAMETER_FLAG,
             "Without a policy, take that of the build before (default: true, unless the body "
             "holds the parameters)"},
            {"past_policy", PARAMETER_FLAG,
             "The policy can no longer be edited, so a waiver may lack its reason"},
            PROFILE_PARAMETER,
            {"shard", PARAMETER_LABEL, "The name of this part of the build"},
            {"shards", PARAMETER_NUMBER, "How many parts the build has"},
            {"partial", PARAMETER_FLAG, "Carry the kernels that are missing from the parent"},
            SOURCE_VERSIONS_PARAMETER,
            {"failed", PARAMETER_FLAG, "The build failed, whatever the log says"},
            {"retry", PARAMETER_FLAG,
             "Take the place of an upload that reported a failed build, or add to a partial one"},
            {"replace", PARAMETER_FLAG, "Replace what is stored; needs an admin token"},
            {0},
        },
    .run = run,
};
