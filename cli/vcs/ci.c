#include "cli/vcs/ci.h"

#include "lib/base/system.h"
#include "lib/history/branch_name.h"

#include <string.h>

/* The first value that a key is given stays. */
static void offer(json_t *job, const char *key, const char *value)
{
    if (value && *value && !json_object_get(job, key))
        json_put_text(job, key, value);
}

static void offer_joined(json_t *job, const char *key, const char *first, const char *between,
                         const char *last)
{
    g_autofree char *value = first && last ? g_strconcat(first, between, last, NULL) : NULL;
    offer(job, key, value);
}

/* A new branch's "before" is all zeros, and Buildkite's commit may be "HEAD". */
static void offer_hash(json_t *job, const char *key, const char *hash)
{
    if (hash && !hash[strspn(hash, "0123456789abcdef")] && hash[strspn(hash, "0")])
        offer(job, key, hash);
}

static void offer_branch(json_t *job, const char *key, const char *ref)
{
    offer(job, key, ref ? branch_name_plain(ref) : NULL);
}

static void offer_flag(json_t *job, const char *key, bool value)
{
    if (value)
        json_put_bool(job, key, true);
}

/* A request gets a branch of its own: what is built may be a merge that is on no branch, and a
 * fork's branch may have the name of one of the project's. */
static void offer_request(json_t *job, const char *number, const char *source, const char *target)
{
    if (!number || json_object_get(job, "pull_request"))
        return;
    offer(job, "pull_request", number);
    offer_joined(job, "branch", PULL_REQUEST_BRANCH, "", number);
    offer_branch(job, "target_branch", target);
    offer_flag(job, "named_as_target", source && g_strcmp0(source, target) == 0);
}

static char *number_of(const json_t *object)
{
    json_int_t number = json_get_int(object, "number", 0);
    return number ? g_strdup_printf("%lld", number) : NULL;
}

static const char *get_nested(const json_t *object, const char *outer, const char *inner)
{
    return json_get_text(json_object_get(object, outer), inner);
}

/* A workflow that a request's workflow started has the default branch's variables and checkout. */
static void describe_github_follow_up(json_t *job, const json_t *run)
{
    const char *commit = json_get_text(run, "head_sha");
    if (!commit || !g_str_has_prefix(json_get_text_or(run, "event", ""), "pull_request"))
        return;
    offer_hash(job, "commit", commit);
    offer_flag(job, "foreign_checkout", true);
    /* The event lists no request that comes from a fork. */
    const json_t *request = json_array_get(json_object_get(run, "pull_requests"), 0);
    g_autofree char *number = number_of(request);
    g_autofree char *stand_in = g_strdup_printf("%.12s", commit);
    offer_request(job, number ? number : stand_in, NULL, get_nested(request, "base", "ref"));
}

static void describe_github_request(json_t *job, const json_t *event, const char *ref)
{
    const json_t *request = json_object_get(event, "pull_request");
    const json_t *issue = json_object_get(event, "issue");
    g_autofree char *number = number_of(json_object_get(issue, "pull_request") ? issue : request);
    if (!number && g_str_has_prefix(ref, "refs/pull/"))
        number = g_strndup(ref + strlen("refs/pull/"), strcspn(ref + strlen("refs/pull/"), "/"));
    if (!number && environment_get("GITHUB_HEAD_REF"))
        number = g_strdup(environment_get("GITHUB_HEAD_REF"));
    const char *target = environment_get("GITHUB_BASE_REF");
    offer_request(job, number, environment_get("GITHUB_HEAD_REF"),
                  target ? target : get_nested(request, "base", "ref"));
    offer_hash(job, "known_ancestor", get_nested(request, "base", "sha"));
}

static void describe_github(json_t *job)
{
    const char *event_path = environment_get("GITHUB_EVENT_PATH");
    g_autoptr(json_t) event = event_path ? json_load_file(event_path, JSON_ALLOW_NUL, NULL) : NULL;
    const char *ref = environment_get("GITHUB_REF") ? environment_get("GITHUB_REF") : "";
    describe_github_follow_up(job, json_object_get(event, "workflow_run"));
    offer_hash(job, "commit", environment_get("GITHUB_SHA"));
    offer(job, "repository", environment_get("GITHUB_REPOSITORY"));
    offer(job, "default_branch", get_nested(event, "repository", "default_branch"));
    describe_github_request(job, event, ref);

    offer_branch(job, "target_branch", get_nested(event, "merge_group", "base_ref"));
    offer_hash(job, "known_ancestor", get_nested(event, "merge_group", "base_sha"));
    if (json_get_bool(event, "forced"))
        offer_flag(job, "forced",
                   !environment_get("GITHUB_RUN_ATTEMPT") ||
                       g_str_equal(environment_get("GITHUB_RUN_ATTEMPT"), "1"));
    else if (json_object_get(event, "commits"))
        offer_hash(job, "known_ancestor", json_get_text(event, "before"));
    if (g_str_has_prefix(ref, "refs/tags/"))
        offer(job, "tag", ref + strlen("refs/tags/"));
    offer(job, "branch", environment_get("GITHUB_REF_NAME"));
    offer_branch(job, "branch", ref);

    if (!environment_get("GITHUB_SERVER_URL") || !environment_get("GITHUB_REPOSITORY"))
        return;
    g_autofree char *home = g_strconcat(environment_get("GITHUB_SERVER_URL"), "/",
                                        environment_get("GITHUB_REPOSITORY"), NULL);
    offer_joined(job, "job_url", home, "/actions/runs/", environment_get("GITHUB_RUN_ID"));
    offer_joined(job, "commit_url_prefix", home, "/", "commit/");
}

static void describe_gitlab(json_t *job)
{
    offer_hash(job, "commit", environment_get("CI_COMMIT_SHA"));
    offer(job, "repository", environment_get("CI_PROJECT_NAME"));
    offer(job, "default_branch", environment_get("CI_DEFAULT_BRANCH"));
    offer(job, "job_url", environment_get("CI_JOB_URL"));
    offer_joined(job, "commit_url_prefix", environment_get("CI_PROJECT_URL"), "/", "-/commit/");
    offer_request(job, environment_get("CI_MERGE_REQUEST_IID"),
                  environment_get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
                  environment_get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"));
    offer_request(job, environment_get("CI_EXTERNAL_PULL_REQUEST_IID"),
                  environment_get("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME"),
                  environment_get("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME"));
    /* A fork's request runs in the fork, unless a maintainer starts it. */
    const char *target_project = environment_get("CI_MERGE_REQUEST_PROJECT_ID");
    offer_flag(job, "foreign_origin",
               target_project && g_strcmp0(target_project, environment_get("CI_PROJECT_ID")) != 0);
    /* The first is set only where the pipeline builds the merged result. */
    offer_hash(job, "known_ancestor", environment_get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"));
    offer_hash(job, "known_ancestor", environment_get("CI_MERGE_REQUEST_DIFF_BASE_SHA"));
    offer(job, "tag", environment_get("CI_COMMIT_TAG"));
    offer_hash(job, "known_ancestor", environment_get("CI_COMMIT_BEFORE_SHA"));
    offer(job, "branch", environment_get("CI_COMMIT_BRANCH"));
    offer(job, "branch", environment_get("CI_COMMIT_REF_NAME"));
}

static void describe_jenkins(json_t *job)
{
    offer_hash(job, "commit", environment_get("GIT_COMMIT"));
    offer(job, "repository", environment_get("GIT_URL"));
    offer(job, "job_url", environment_get("BUILD_URL"));
    /* Multibranch projects, then the plugins for GitHub's, GitLab's and Gerrit's requests. */
    static const char *const requests[][3] = {
        {"CHANGE_ID", "CHANGE_BRANCH", "CHANGE_TARGET"},
        {"ghprbPullId", "ghprbSourceBranch", "ghprbTargetBranch"},
        {"gitlabMergeRequestIid", "gitlabSourceBranch", "gitlabTargetBranch"},
        {"GERRIT_CHANGE_NUMBER", "GERRIT_REFSPEC", "GERRIT_BRANCH"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        offer_request(job, environment_get(requests[i][0]), environment_get(requests[i][1]),
                      environment_get(requests[i][2]));
    if (!json_object_get(job, "pull_request"))
        offer_hash(job, "known_ancestor", environment_get("GIT_PREVIOUS_COMMIT"));
    if (environment_get("BRANCH_IS_PRIMARY"))
        offer(job, "default_branch", environment_get("BRANCH_NAME"));
    offer(job, "tag", environment_get("TAG_NAME"));
    offer(job, "branch", environment_get("BRANCH_NAME"));
    offer(job, "branch", environment_get("GIT_LOCAL_BRANCH"));
    offer_branch(job, "branch", environment_get("GIT_BRANCH"));
}

static void describe_buildkite(json_t *job)
{
    offer_hash(job, "commit", environment_get("BUILDKITE_COMMIT"));
    offer(job, "repository", environment_get("BUILDKITE_REPO"));
    offer(job, "default_branch", environment_get("BUILDKITE_PIPELINE_DEFAULT_BRANCH"));
    offer_joined(job, "job_url", environment_get("BUILDKITE_BUILD_URL"), "#",
                 environment_get("BUILDKITE_JOB_ID"));
    offer(job, "job_url", environment_get("BUILDKITE_BUILD_URL"));
    const char *request = environment_get("BUILDKITE_PULL_REQUEST");
    if (request && !g_str_equal(request, "false"))
        offer_request(job, request, environment_get("BUILDKITE_BRANCH"),
                      environment_get("BUILDKITE_PULL_REQUEST_BASE_BRANCH"));
    offer_branch(job, "target_branch", environment_get("BUILDKITE_MERGE_QUEUE_BASE_BRANCH"));
    offer_hash(job, "known_ancestor", environment_get("BUILDKITE_MERGE_QUEUE_BASE_COMMIT"));
    offer(job, "tag", environment_get("BUILDKITE_TAG"));
    offer(job, "branch", environment_get("BUILDKITE_BRANCH"));
}

json_t *ci_describe(void)
{
    json_t *job = json_object();
    if (environment_get("GITHUB_ACTIONS"))
        describe_github(job);
    else if (environment_get("GITLAB_CI"))
        describe_gitlab(job);
    else if (environment_get("BUILDKITE"))
        describe_buildkite(job);
    else if (environment_get("JENKINS_URL") ||
             (environment_get("JENKINS_HOME") && environment_get("BUILD_NUMBER")))
        describe_jenkins(job);
    return job;
}
