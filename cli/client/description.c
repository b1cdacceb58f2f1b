#include "cli/client/description.h"

#include "cli/output.h"
#include "cli/vcs/branches.h"
#include "cli/vcs/ci.h"
#include "cli/vcs/git.h"
#include "cli/vcs/input_versions.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/system.h"
#include "lib/base/url.h"
#include "lib/history/branch_name.h"
#include "lib/report/build_json.h"

#include <string.h>

static void fill(json_t *params, const char *key, const char *value)
{
    if (value && *value && !json_object_get(params, key))
        json_put_text(params, key, value);
}

/* The given parents take the place of git's; what lies behind them still comes from git. */
static void describe_given_parents(json_t *params, const char *folder)
{
    json_t *parents = json_object_get(params, "parent");
    g_autoptr(json_t) ancestry = json_array();
    g_autoptr(GString) own_line = g_string_new(json_get_text(params, "commit"));
    for (size_t i = 0; i < json_array_size(parents); i++) {
        json_t *parent = json_array_get(parents, i);
        g_autofree char *known = git_resolve_commit(folder, json_string_value(parent));
        if (known) {
            json_string_set(parent, known);
            git_append_ancestry(folder, known, ancestry);
        }
        g_string_append_printf(own_line, " %s", json_string_value(parent));
    }
    if (json_array_size(ancestry) == 0)
        return;
    json_array_insert_new(ancestry, 0, json_text(own_line->str));
    json_put(params, "ancestry", g_steal_pointer(&ancestry));
}

static bool describe_ancestry(json_t *params, const char *folder, const char *commit)
{
    g_autoptr(json_t) ancestry = json_array();
    bool whole = git_append_ancestry(folder, commit, ancestry);
    if (json_array_size(ancestry) == 0)
        return false;
    g_auto(GStrv) own_line = g_strsplit(json_string_value(json_array_get(ancestry, 0)), " ", -1);
    json_t *parents = json_array();
    for (char **parent = own_line + 1; *parent; parent++)
        json_array_append_new(parents, json_text(*parent));
    json_put(params, "parent", parents);
    json_put(params, "ancestry", g_steal_pointer(&ancestry));
    return whole;
}

static void append(json_t *params, const char *key, const char *value)
{
    if (!json_object_get(params, key))
        json_put(params, key, json_array());
    json_array_append_new(json_object_get(params, key), json_text(value));
}

bool upload_describe_further_back(json_t *params, const char *folder)
{
    const char *parent = json_string_value(json_array_get(json_object_get(params, "parent"), 0));
    g_autofree char *commit = git_resolve_commit(folder, json_get_text(params, "commit"));
    if (!commit && !(parent && (commit = git_resolve_commit(folder, parent))))
        return false;
    branches_deepen_further(folder, commit, NULL);
    json_t *lines = json_array();
    git_append_ancestry(folder, commit, lines);
    json_put(params, "ancestry", lines);
    return true;
}

/* A tag is often made after its commit's build, so every upload brings those of its ancestors. */
static void describe_tags(json_t *params, const char *folder)
{
    g_autoptr(GHashTable) ancestors = hash_table_of_text(g_free, NULL);
    const json_t *lines = json_object_get(params, "ancestry");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        g_hash_table_add(ancestors, g_strndup(line, strcspn(line, " ")));
    }
    g_auto(GStrv) tags = git_list_tags(folder);
    for (char **tag = tags; *tag; tag++) {
        g_auto(GStrv) words = g_strsplit(*tag, " ", 2);
        if (!words[0] || !words[1] || !parameter_check_label("a tag", words[0], NULL))
            continue;
        if (g_str_equal(words[1], json_get_text(params, "commit")))
            append(params, "tag", words[0]);
        else if (g_hash_table_contains(ancestors, words[1]))
            append(params, "known_tags", *tag);
    }
}

/* `commit` is NULL if git does not know it. Returns whether its ancestry is complete. */
static bool describe_commit(json_t *params, const char *folder, const char *commit)
{
    if (commit) {
        g_autofree char *time = git_run(folder, NULL, "log", "-1", "--no-show-signature",
                                        "--encoding=UTF-8", "--format=%cI %s", commit, "--", NULL);
        char *subject = time;
        strsep(&subject, " ");
        fill(params, "time", time);
        fill(params, "subject", subject ? g_strstrip(subject) : NULL);
        json_t *versions = input_versions_list(folder, commit);
        if (versions)
            json_put(params, "source_versions", versions);
    }
    bool has_given_parents = json_array_size(json_object_get(params, "parent")) > 0;
    if (has_given_parents)
        describe_given_parents(params, folder);
    bool whole = has_given_parents || (commit && describe_ancestry(params, folder, commit));
    /* A request's clone may be a fork's, with tags of its own. */
    if (commit && !json_object_get(params, "pull_request"))
        describe_tags(params, folder);
    return whole;
}

static void describe_branches(json_t *params, const char *folder, const char *commit)
{
    json_put_text(params, "commit", commit);
    g_autofree char *default_branch = git_default_branch(folder);
    fill(params, "default_branch_guess", default_branch);
    /* With no branch at all it would be taken for the default branch's. */
    g_autofree char *branch =
        json_object_get(params, "branch") ? NULL : git_branch_of(folder, commit);
    fill(params, "branch", branch ? branch : DETACHED_BRANCH);
    /* Only git can tell that "upstream/main" is a remote's branch. */
    const char *target = json_get_text(params, "target_branch");
    g_autofree char *ref =
        target && strchr(target, '/') && target[0] != '-'
            ? git_run(folder, NULL, "rev-parse", "--symbolic-full-name", target, NULL)
            : NULL;
    if (ref && g_str_has_prefix(ref, "refs/remotes/"))
        json_put_text(params, "target_branch", branch_name_plain(ref));
}

/* The branch that the build will most likely be judged against. NULL if that is its own. */
static const char *likely_target(const json_t *params)
{
    const char *target = json_get_text_or(
        params, "target_branch",
        json_get_text_or(params, "default_branch", json_get_text(params, "default_branch_guess")));
    return target && !g_str_equal(branch_name_plain(target),
                                  branch_name_plain(json_get_text(params, "branch")))
               ? branch_name_plain(target)
               : NULL;
}

/* Only the store knows the default branch for certain, so it gets an answer for each that it may
 * be. */
static void describe_merge_bases(json_t *params, const char *folder)
{
    const char *commit = json_get_text(params, "commit");
    const char *branches[] = {likely_target(params), "main", "master"};
    size_t count = json_object_get(params, "target_branch") ? 1 : G_N_ELEMENTS(branches);
    for (size_t i = 0; i < count; i++) {
        if (!branches[i] || g_str_equal(branches[i], json_get_text(params, "branch")) ||
            (i > 0 && g_strcmp0(branches[i], branches[0]) == 0))
            continue;
        g_autofree char *base = branches_merge_base(folder, commit, branches[i]);
        g_autofree char *item = base ? g_strconcat(branches[i], " ", base, NULL) : NULL;
        if (item)
            append(params, "merge_base", item);
    }
}

void upload_describe_from_git(json_t *params, const char *folder)
{
    g_autofree char *commit = git_resolve_commit(folder, json_get_text(params, "commit"));
    if (commit) {
        describe_branches(params, folder, commit);
        describe_merge_bases(params, folder);
    }
    describe_commit(params, folder, commit);
}

/* A job that was started for one branch may build or upload another's commit. A label such as
 * "nightly-7" is no commit of git's, so it may well stand for the job's. */
static bool is_commit_of_job(const char *commit, const json_t *job)
{
    const char *started_for = json_get_text(job, "commit");
    bool is_hash =
        strlen(commit) >= GIT_ABBREVIATION_LEAST && !commit[strspn(commit, "0123456789abcdef")];
    return !started_for || !is_hash || g_str_has_prefix(started_for, commit);
}

/* Sets `is_known` to whether git knows the commit, which then has its full hash. */
static bool describe_position(json_t *params, const char *folder, const json_t *job, bool *is_known,
                              GError **error)
{
    g_autofree char *commit = NULL;
    if (json_get_bool(job, "foreign_checkout"))
        fill(params, "commit", json_get_text(job, "commit"));
    if (!json_get_text(params, "commit")) {
        g_autoptr(GError) cause = NULL;
        commit = git_run(folder, &cause, "rev-parse", "--verify", "HEAD", NULL);
        fill(params, "commit", commit ? commit : json_get_text(job, "commit"));
        if (!json_get_text(params, "commit"))
            return fail(error, ERROR_INVALID, "no commit is known: give --commit (%s)",
                        cause ? cause->message : "git names none");
    }
    if (!commit)
        commit = git_resolve_commit(folder, json_get_text(params, "commit"));
    *is_known = commit != NULL;
    fill(params, "pull_request", json_get_text(job, "pull_request"));
    fill(params, "target_branch", json_get_text(job, "target_branch"));
    fill(params, "default_branch_guess", json_get_text(job, "default_branch"));
    if (json_get_text(params, "pull_request")) {
        g_autofree char *branch =
            g_strconcat(PULL_REQUEST_BRANCH, json_get_text(params, "pull_request"), NULL);
        fill(params, "branch", branch);
    } else if (is_commit_of_job(commit ? commit : json_get_text(params, "commit"), job)) {
        fill(params, "branch", json_get_text(job, "branch"));
    } else if (!commit) {
        fill(params, "branch", DETACHED_BRANCH);
    }
    if (!commit)
        return true;
    describe_branches(params, folder, commit);
    g_autoptr(GError) cause = NULL;
    if (!branches_deepen(folder, commit, likely_target(params), &cause))
        output_message("the clone is shallow and could not be deepened (%s)", cause->message);
    /* A job that does not build the service's own commit may have cloned the fork. */
    bool may_be_fork = json_get_bool(job, "foreign_origin") ||
                       (json_get_bool(job, "named_as_target") && !is_commit_of_job(commit, job));
    if (!may_be_fork && !json_object_get(params, "parent"))
        describe_merge_bases(params, folder);
    return true;
}

bool upload_describe_position(json_t *params, const char *folder, GError **error)
{
    g_autoptr(json_t) job = ci_describe();
    bool is_known;
    return describe_position(params, folder, job, &is_known, error);
}

static void remove_secrets(json_t *params, const char *key)
{
    g_autofree char *link = url_link_without_secrets(json_get_text(params, key));
    if (link)
        json_put_text(params, key, link);
}

bool upload_describe(json_t *params, const char *folder, GError **error)
{
    g_autoptr(json_t) job = ci_describe();
    bool is_known = false;
    if (!describe_position(params, folder, job, &is_known, error))
        return false;
    const char *commit = json_get_text(params, "commit");
    bool whole_ancestry = describe_commit(params, folder, is_known ? commit : NULL);
    if (g_strcmp0(commit, json_get_text(job, "commit")) == 0) {
        if (!whole_ancestry && g_strcmp0(commit, json_get_text(job, "known_ancestor")) != 0)
            fill(params, "known_ancestor", json_get_text(job, "known_ancestor"));
        if (json_get_text(job, "tag"))
            append(params, "tag", json_get_text(job, "tag"));
    }
    fill(params, "job_url", json_get_text(job, "job_url"));
    if (json_get_text(job, "commit_url_prefix")) {
        g_autofree char *escaped = g_uri_escape_string(commit, NULL, false);
        g_autofree char *url = g_strconcat(json_get_text(job, "commit_url_prefix"), escaped, NULL);
        fill(params, "commit_url", url);
    }
    remove_secrets(params, "job_url");
    remove_secrets(params, "commit_url");
    return true;
}

/* The store cannot tell a reset from an old job that was run again, and in CI nor can the clone:
 * its branch is at the job's commit either way. The remote can. */
void upload_describe_branch_head(json_t *params, const char *folder)
{
    const char *commit = json_get_text(params, "commit");
    const char *given = json_get_text(params, "branch");
    g_autoptr(json_t) job = ci_describe();
    g_autofree char *known = git_resolve_commit(folder, commit);
    if (!given || json_object_get(params, "pull_request") || json_object_get(job, "tag"))
        return;
    const char *branch = branch_name_plain(given);
    g_autofree char *remote = json_object_size(job) ? branches_remote(folder) : NULL;
    int64_t time = time_now();
    g_autofree char *head = !known   ? NULL
                            : remote ? branches_remote_head(folder, branch)
                                     : branches_local_head(folder, branch, &time);
    /* With another branch checked out, the name given is a label, and not git's branch. */
    g_autofree char *checked_out =
        head && !remote && !g_str_equal(head, commit) ? git_resolve_commit(folder, "HEAD") : NULL;
    if (checked_out && g_str_equal(checked_out, commit))
        return;
    if (!head && json_get_bool(job, "forced") &&
        g_strcmp0(commit, json_get_text(job, "commit")) == 0)
        head = g_strdup(commit);
    if (!head)
        return;
    json_put_text(params, "branch_head", head);
    json_put(params, "branch_head_time", time_json(time));
}
