/* The upload of a build, or of one shard of it. */
#include "lib/api/alert.h"
#include "lib/api/scope.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"
#include "lib/history/ancestry.h"
#include "lib/history/ingest.h"
#include "lib/history/regression_index.h"
#include "lib/input/input.h"
#include "lib/report/build_json.h"
#include "lib/store/projects.h"

#include <string.h>

#define SHARDS_MAX 10000

static bool read_shard(const json_t *params, struct ingest *ingest, GError **error)
{
    const char *shard = json_get_text(params, "shard");
    int64_t expected = json_get_int(params, "shards", shard ? 0 : 1);
    if (expected < 1 || expected > SHARDS_MAX || (!shard && expected > 1))
        return fail(error, ERROR_INVALID,
                    "a shard needs both its own name (shard) and how many the build has (shards, 1 "
                    "to %d)",
                    SHARDS_MAX);
    ingest->upload.shard = shard ? shard : "";
    ingest->build.shards_expected = expected;
    return true;
}

/* Everything but what depends on the records. */
static bool describe(struct ingest *ingest, GError **error)
{
    const json_t *params = ingest->request->params;
    struct build *build = &ingest->build;
    build->commit = json_get_text(params, "commit");
    build->variant = json_get_text_or(params, "variant", DEFAULT_VARIANT);
    build->toolkit = json_get_text_or(params, "toolkit", ingest->facts->toolkit);
    build->known_ancestor = json_get_text(params, "known_ancestor");
    build->target_branch = json_get_text(params, "target_branch");
    build->subject = json_get_text(params, "subject");
    build->pull_request = json_get_text(params, "pull_request");
    build->job_url = json_get_text(params, "job_url");
    build->commit_url = json_get_text(params, "commit_url");
    build->time = time_now();
    if (g_strcmp0(build->known_ancestor, build->commit) == 0)
        build->known_ancestor = NULL;
    const char **free_texts[] = {&build->subject, &build->job_url, &build->commit_url};
    for (size_t i = 0; i < G_N_ELEMENTS(free_texts); i++)
        if (*free_texts[i] && strlen(*free_texts[i]) > LIMIT_NOTE_BYTES)
            *free_texts[i] = facts_text(ingest->facts, *free_texts[i], LIMIT_NOTE_BYTES);
    return parameters_get_time(params, "time", &build->time, error) &&
           read_shard(params, ingest, error);
}

static json_t *conclude(struct ingest *ingest, const char *outcome, GError **error)
{
    struct session *session = ingest->session;
    g_autoptr(build_t) build = store_load_build(session, ingest->build.id);
    g_autoptr(branch_history_t) line = branch_history_load(
        session, ingest->build.project_id, ingest->build.branch, ingest->build.variant, error);
    if (!line || !regression_index_keep_up(session, line, error))
        return NULL;
    /* A backfilled build is old news. */
    if (api_get_options(ingest->request->api).queue_webhooks && strcmp(outcome, "same") != 0 &&
        build->status == BUILD_COMPLETE && line->head->id == build->id)
        alert_queue(session, json_get_text(ingest->request->params, "project"), build);
    json_t *result = build_json(build);
    json_put_text(result, "project", json_get_text(ingest->request->params, "project"));
    json_put_text(result, "stored", outcome);
    json_put(result, "notes", texts_json(ingest->facts->notes));
    return result;
}

static json_t *run(const struct api_request *request, GError **error)
{
    const json_t *params = request->params;
    struct session *session = request->session;
    struct ingest ingest = {.request = request,
                            .session = session,
                            .facts = request->facts,
                            .upload.partial = json_get_bool(params, "partial"),
                            .replace = json_get_bool(params, "replace")};
    struct build *build = &ingest.build;
    ingest.facts->failed |= json_get_bool(params, "failed");
    g_autoptr(policy_t) policy = scope_policy(request, 0, error);
    if (!policy || !describe(&ingest, error) ||
        (!ingest.upload.partial && !input_require_kernels(ingest.facts, "the upload", error)))
        return NULL;
    ingest.policy = policy;

    build->project_id = scope_project(request, NULL);
    if (!build->project_id)
        build->project_id = store_add_project(session, json_get_text(params, "project"));
    if (json_object_get(params, "default_branch"))
        store_declare_default_branch(session, build->project_id,
                                     json_get_text(params, "default_branch"));
    g_autofree char *default_branch = store_default_branch(session, build->project_id);
    build->branch = json_get_text_or(params, "branch", default_branch);
    build->policy_id =
        store_intern_policy(session, build->project_id, json_get_text(params, "policy"));
    g_autoptr(build_t) stored =
        store_find_build(session, build->project_id, build->commit, build->variant);
    ingest.stored = stored;

    g_autoptr(ancestry_t) ancestry =
        ancestry_new(session, build->project_id, build->commit, params, error);
    if (!ancestry ||
        !ancestry_store(ancestry, build->commit, ingest.replace, &ingest.reordered, error))
        return NULL;
    const char *outcome = ingest_store(&ingest, error);
    return outcome ? conclude(&ingest, outcome, error) : NULL;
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
            {"time", PARAMETER_LABEL, "The commit's time, in ISO 8601 (default: now)"},
            {"subject", PARAMETER_TEXT, "The first line of the commit's message"},
            {"toolkit", PARAMETER_LABEL, "The CUDA version"},
            {"pull_request", PARAMETER_LABEL, "The number of the pull request"},
            {"job_url", PARAMETER_TEXT, "The CI job's page"},
            {"commit_url", PARAMETER_TEXT, "The commit's page"},
            {"policy", PARAMETER_TEXT, "The text of the policy file"},
            {"shard", PARAMETER_LABEL, "The name of this part of the build"},
            {"shards", PARAMETER_NUMBER, "How many parts the build has"},
            {"partial", PARAMETER_FLAG, "Carry the kernels that are missing from the parent"},
            {"failed", PARAMETER_FLAG, "The build failed, whatever the log says"},
            {"retry", PARAMETER_FLAG, "Take the place of an upload that reported a failed build"},
            {"replace", PARAMETER_FLAG, "Replace what is stored; needs an admin token"},
            {0},
        },
    .run = run,
};
