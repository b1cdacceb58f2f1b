#include "cli/client/client.h"
#include "cli/client/spool.h"
#include "cli/client/upload.h"
#include "cli/hook/worktree.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"

#include <string.h>

enum outcome {
    OUTCOME_STORED,
    OUTCOME_PRESENT,
    OUTCOME_SPOOLED,
    OUTCOME_FAILED,
    OUTCOME_EMPTY,
    OUTCOME_COUNT,
};

static const char *const outcome_names[] = {"stored", "present", "spooled", "failed", "empty"};

static const struct option_spec options[] = {
    {"branch", PARAMETER_LABEL, "NAME", "The commits' branch (default: from git)"},
    {"tags", PARAMETER_FLAG, NULL, "Only tagged commits: those in RANGE, or else all"},
    {"limit", PARAMETER_NUMBER, "N", "Only the newest N commits of the range"},
    {"every", PARAMETER_NUMBER, "N", "Only every Nth commit, counting from the newest"},
    {"retry-failed", PARAMETER_FLAG, NULL, "Build again the commits that are stored as failed"},
    {0},
};

/* Runs git with the words up to NULL and then the paths. */
static char *git_on_paths(const char *const *words, char **paths, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)paths);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    return git_run_list(".", (const char *const *)arguments, error);
}

/* Newest first. Releases are often tagged on branches of their own, so all parents are followed.
 * With paths, a release is left out if it has them as the release before it does. */
static char **list_releases(const char *range, char **paths, GError **error)
{
    g_autofree char *tagged = git_run(".", error, "rev-list", "--no-walk", "--tags", NULL);
    g_autofree char *listing =
        !tagged ? NULL
        : range
            ? git_run(".", error, "rev-list", "--date-order", "--end-of-options", range, "--", NULL)
            : git_run(".", error, "rev-list", "--date-order", "--tags", NULL);
    if (!listing)
        return NULL;
    g_auto(GStrv) commits = g_strsplit(listing, "\n", -1);
    g_autoptr(GPtrArray) releases = g_ptr_array_new();
    for (char **commit = commits; *commit; commit++)
        if (strstr(tagged, *commit))
            g_ptr_array_add(releases, *commit);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (guint i = 0; i < releases->len; i++) {
        g_autofree char *changed =
            !paths[0] || i + 1 == releases->len
                ? NULL
                : git_on_paths((const char *[]){"diff", "--name-only", releases->pdata[i + 1],
                                                releases->pdata[i], NULL},
                               paths, NULL);
        if (!changed || *changed)
            g_strv_builder_add(kept, releases->pdata[i]);
    }
    return g_strv_builder_end(kept);
}

/* Newest first. Merged branches are left out: their commits were never the branch's state. */
static char **list_first_parents(const char *range, char **paths, GError **error)
{
    g_autofree char *listing = git_on_paths(
        (const char *[]){"rev-list", "--first-parent", "--end-of-options", range, NULL}, paths,
        error);
    return listing ? g_strsplit(listing, "\n", -1) : NULL;
}

/* Oldest first. */
static GPtrArray *list_commits(const struct invocation *invocation, GError **error)
{
    const char *range = invocation->arguments[0];
    char **paths = invocation->arguments + (range != NULL);
    bool of_tags = json_get_bool(invocation->options, "tags");
    if (!range && !of_tags)
        return fail_null(error, ERROR_INVALID, "backfill needs a RANGE, or --tags");
    g_auto(GStrv) newest_first =
        (of_tags ? list_releases : list_first_parents)(range, paths, error);
    if (!newest_first)
        return NULL;
    json_int_t count = g_strv_length(newest_first);
    count = MIN(count, json_get_int(invocation->options, "limit", count));
    json_int_t every = MAX(json_get_int(invocation->options, "every", 1), 1);
    if (count == 0)
        return fail_null(error, ERROR_INVALID, "there is no %scommit in %s%s",
                         of_tags ? "tagged " : "", range ? range : "this repository",
                         paths[0] ? " that touches those paths" : "");
    GPtrArray *commits = g_ptr_array_new_with_free_func(g_free);
    for (json_int_t i = count - 1; i >= 0; i--)
        if (i % every == 0)
            g_ptr_array_add(commits, g_strdup(newest_first[i]));
    return commits;
}

/* Sets `*status` to that of the stored build, or NULL if there is none. */
static bool find_stored(const struct invocation *invocation, const char *commit, char **status,
                        GError **error)
{
    g_autoptr(json_t) params = invocation_params(invocation, "build", error);
    if (!params || !spool_send_before(invocation, params, error))
        return false;
    json_put_text(params, "commit", commit);
    json_put_bool(params, "brief", true);
    /* Without a variant, a build of any variant might answer. */
    if (!json_get_text(params, "variant"))
        json_put_text(params, "variant", "default");
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) build = client_call(invocation, "build", params, NULL, &cause);
    *status = g_strdup(json_get_text(build, "status"));
    if (build || g_error_matches(cause, PTX_ERROR, ERROR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool build_and_store(struct worktree *worktree, const char *commit, enum outcome *outcome,
                            GError **error)
{
    g_autoptr(watched_build_t) build = worktree_build(worktree, commit, error);
    if (!build)
        return false;
    bool failed = build->result.wait_status != 0 || build->facts->failed;
    if (failed)
        watched_build_show_tail(build);
    *outcome = failed ? OUTCOME_FAILED : OUTCOME_EMPTY;
    /* Unless the compiler failed, the build command may be wrong. Storing that as a failed build
     * would make a later backfill skip the commit. */
    if (failed ? !build->facts->failed : facts_count(build->facts, RECORD_KERNEL) == 0) {
        output_message("  %s", failed ? "the build failed" : "no kernel was compiled");
        return true;
    }
    g_autoptr(json_t) params = invocation_params(worktree->invocation, "ingest", error);
    if (!params || !params_add_past_policy(params, worktree->folder, error))
        return false;
    json_put_text(params, "commit", commit);
    json_put_bool(params, "retry", true);
    json_put_bool(params, "past_policy", true);
    upload_describe_from_git(params, ".");
    g_autoptr(json_t) result =
        upload_send(worktree->invocation, params, build->facts, "the build", error);
    if (!result)
        return false;
    g_autofree char *summary = upload_summary(result);
    output_message("  %s", summary);
    output_notes(json_object_get(result, "notes"));
    if (!failed)
        *outcome = json_get_bool(result, "spooled") ? OUTCOME_SPOOLED : OUTCOME_STORED;
    return true;
}

/* An upload brings its tags along, but a release may have been tagged after it was stored. */
static bool store_tags(const struct invocation *invocation, const char *commit, GError **error)
{
    g_autofree char *listing = git_run(".", error, "tag", "--points-at", commit, NULL);
    g_autoptr(json_t) params = listing ? invocation_params(invocation, "tag", error) : NULL;
    if (!params)
        return false;
    json_put_text(params, "commit", commit);
    g_auto(GStrv) tags = g_strsplit(listing, "\n", -1);
    for (char **tag = tags; *tag; tag++) {
        json_put_text(params, "tag", *tag);
        g_autoptr(json_t) result = client_call(invocation, "tag", params, NULL, error);
        if (!result)
            return false;
    }
    return true;
}

static bool fill_commit(struct worktree *worktree, const GPtrArray *commits, guint index,
                        enum outcome *outcome, GError **error)
{
    const char *commit = commits->pdata[index];
    g_autofree char *status = NULL;
    if (!find_stored(worktree->invocation, commit, &status, error))
        return false;
    bool failed = g_strcmp0(status, "failed") == 0;
    bool skipped =
        status && !(failed && json_get_bool(worktree->invocation->options, "retry_failed"));
    g_autofree char *subject = git_subject(".", commit);
    output_message("[%u/%u] %.12s %s%s", index + 1, commits->len, commit, subject ? subject : "",
                   !skipped ? ""
                   : failed ? " (already stored as failed)"
                            : " (already stored)");
    *outcome = failed ? OUTCOME_FAILED : OUTCOME_PRESENT;
    if (!skipped)
        return build_and_store(worktree, commit, outcome, error);
    return !json_get_bool(worktree->invocation->options, "tags") ||
           store_tags(worktree->invocation, commit, error);
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) commits = list_commits(invocation, error);
    g_autoptr(policy_t) policy = commits ? invocation_policy(invocation, false, error) : NULL;
    g_autoptr(worktree_t) worktree =
        policy ? worktree_new(invocation, policy->targets, error) : NULL;
    if (!worktree)
        return EXIT_ERROR;
    g_autoptr(json_t) result = json_pack("{s:[]}", "commits");
    int counts[OUTCOME_COUNT] = {0};
    for (guint i = 0; i < commits->len; i++) {
        enum outcome outcome;
        if (!fill_commit(worktree, commits, i, &outcome, error))
            return EXIT_ERROR;
        counts[outcome]++;
        json_array_append_new(json_object_get(result, "commits"),
                              json_pack("{s:s, s:s}", "commit", (char *)commits->pdata[i],
                                        "outcome", outcome_names[outcome]));
    }
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_put_int(result, outcome_names[outcome], counts[outcome]);
    if (!output_data(invocation, NULL, result))
        output_line("%d stored, %d already there, %d spooled, %d failed, %d without kernels",
                    counts[OUTCOME_STORED], counts[OUTCOME_PRESENT], counts[OUTCOME_SPOOLED],
                    counts[OUTCOME_FAILED], counts[OUTCOME_EMPTY]);
    if (counts[OUTCOME_FAILED] + counts[OUTCOME_EMPTY] == (int)commits->len)
        fail(error, ERROR_UNUSABLE, "no commit gave any kernels: check the build command");
    return EXIT_DONE;
}

const struct command backfill_command = {
    .name = "backfill",
    .arguments = "[RANGE [PATH...]] -- BUILD-COMMAND...",
    .max_arguments = -1,
    .summary = "Build past commits and store them",
    .description = "Builds the first-parent commits of a git range, oldest first, in a temporary "
                   "work tree, each as by `ptxtrack run`. Commits that are stored are skipped, so "
                   "the same command resumes. With PATHs, as git takes them, only the commits that "
                   "touch one are built.\n\n"
                   "  ptxtrack backfill HEAD~50..HEAD '*.cu' '*.cuh' -- make -j16\n"
                   "  ptxtrack backfill --tags -- make -j16\n"
                   "  ptxtrack backfill --every 10 v1.0..main -- sh -c 'cmake -B b && make -C b'",
    .options = {options, worktree_options, connection_options, project_options, policy_options},
    .formats = "text,json",
    .takes_command = true,
    .run = run,
};
