#include "cli/vcs/ci.h"

#include "cli/command.h"
#include "lib/base/system.h"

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

static const char *without_prefix(const char *text, const char *prefix)
{
    return text && g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

/* A fork's branch may be called "main", and must not write that branch's history. */
static void offer_request(json_t *job, const char *number, const char *branch, const char *target,
                          bool from_fork)
{
    offer(job, "pull_request", number);
    offer(job, "target_branch", target);
    if (!from_fork && g_strcmp0(branch, target) != 0)
        offer(job, "branch", branch);
    offer_joined(job, "branch", "pull", "/", number);
}

static void describe_github_request(json_t *job, const json_t *request)
{
    const json_t *head = json_object_get(request, "head");
    const json_t *base = json_object_get(request, "base");
    const char *source = json_get_text(json_object_get(head, "repo"), "full_name");
    g_auto(GStrv) ref =
        g_strsplit(environment_get("GITHUB_REF") ? environment_get("GITHUB_REF") : "", "/", -1);
    g_autofree char *number = NULL;
    if (json_get_int(request, "number", 0))
        number = g_strdup_printf("%lld", json_get_int(request, "number", 0));
    else if (g_strv_length(ref) == 4 && g_str_equal(ref[1], "pull"))
        number = g_strdup(ref[2]);
    offer_request(job, number, environment_get("GITHUB_HEAD_REF"),
                  environment_get("GITHUB_BASE_REF"),
                  source && g_strcmp0(source, environment_get("GITHUB_REPOSITORY")) != 0);
    offer_hash(job, "known_ancestor", json_get_text(base, "sha"));
}

static void describe_github(json_t *job)
{
    const char *event_path = environment_get("GITHUB_EVENT_PATH");
    g_autoptr(json_t) event = event_path ? json_load_file(event_path, JSON_ALLOW_NUL, NULL) : NULL;
    offer_hash(job, "commit", environment_get("GITHUB_SHA"));
    offer(job, "repository", environment_get("GITHUB_REPOSITORY"));
    offer(job, "default_branch",
          json_get_text(json_object_get(event, "repository"), "default_branch"));
    if (environment_get("GITHUB_HEAD_REF"))
        describe_github_request(job, json_object_get(event, "pull_request"));

    const json_t *queue = json_object_get(event, "merge_group");
    offer(job, "target_branch", without_prefix(json_get_text(queue, "base_ref"), "refs/heads/"));
    offer_hash(job, "known_ancestor", json_get_text(queue, "base_sha"));
    if (json_object_get(event, "commits") && !json_get_bool(event, "forced"))
        offer_hash(job, "known_ancestor", json_get_text(event, "before"));
    offer(job, "branch", environment_get("GITHUB_REF_NAME"));
    offer(job, "branch", without_prefix(environment_get("GITHUB_REF"), "refs/heads/"));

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
    if (environment_get("CI_MERGE_REQUEST_IID")) {
        offer_request(job, environment_get("CI_MERGE_REQUEST_IID"),
                      environment_get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
                      environment_get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
                      g_strcmp0(environment_get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"),
                                environment_get("CI_MERGE_REQUEST_PROJECT_ID")) != 0);
        /* The first is set only where the pipeline builds the merged result. */
        offer_hash(job, "known_ancestor", environment_get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"));
        offer_hash(job, "known_ancestor", environment_get("CI_MERGE_REQUEST_DIFF_BASE_SHA"));
    }
    offer_hash(job, "known_ancestor", environment_get("CI_COMMIT_BEFORE_SHA"));
    offer(job, "branch", environment_get("CI_COMMIT_BRANCH"));
    offer(job, "branch", environment_get("CI_COMMIT_REF_NAME"));
}

static void describe_jenkins(json_t *job)
{
    offer_hash(job, "commit", environment_get("GIT_COMMIT"));
    offer(job, "repository", environment_get("GIT_URL"));
    offer(job, "job_url", environment_get("BUILD_URL"));
    if (environment_get("CHANGE_ID"))
        offer_request(job, environment_get("CHANGE_ID"), environment_get("CHANGE_BRANCH"),
                      environment_get("CHANGE_TARGET"), environment_get("CHANGE_FORK") != NULL);
    else
        offer_hash(job, "known_ancestor", environment_get("GIT_PREVIOUS_COMMIT"));
    offer(job, "branch", environment_get("BRANCH_NAME"));
    offer(job, "branch", environment_get("GIT_LOCAL_BRANCH"));
    const char *remote_branch = without_prefix(environment_get("GIT_BRANCH"), "refs/remotes/");
    offer(job, "branch", without_prefix(without_prefix(remote_branch, "refs/heads/"), "origin/"));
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
                      environment_get("BUILDKITE_PULL_REQUEST_BASE_BRANCH"), false);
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
