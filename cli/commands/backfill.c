#include "cli/client/client.h"
#include "cli/client/spool.h"
#include "cli/client/upload.h"
#include "cli/hook/worktree.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"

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
    {"limit", PARAMETER_NUMBER, "N", "Only the newest N commits of the range"},
    {"every", PARAMETER_NUMBER, "N", "Only every Nth commit, counting from the newest"},
    {"retry-failed", PARAMETER_FLAG, NULL, "Build again the commits that are stored as failed"},
    {0},
};

/* Oldest first. Merged branches are left out: their commits were never the branch's state. */
static GPtrArray *list_commits(const struct invocation *invocation, GError **error)
{
    const char *range = invocation->arguments[0];
    g_autofree char *listing =
        git_run(".", error, "rev-list", "--first-parent", "--end-of-options", range, "--", NULL);
    if (!listing)
        return NULL;
    g_auto(GStrv) newest_first = g_strsplit(listing, "\n", -1);
    json_int_t count = g_strv_length(newest_first);
    count = MIN(count, json_get_int(invocation->options, "limit", count));
    json_int_t every = MAX(json_get_int(invocation->options, "every", 1), 1);
    if (count == 0)
        return fail_null(error, ERROR_INVALID, "there is no commit in %s", range);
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
    if (!params || !params_add_checked_in_policy(params, worktree->folder, error))
        return false;
    json_put_text(params, "commit", commit);
    json_put_bool(params, "retry", true);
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
    return skipped || build_and_store(worktree, commit, outcome, error);
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) commits = list_commits(invocation, error);
    g_autoptr(worktree_t) worktree = commits ? worktree_new(invocation, error) : NULL;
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
    .arguments = "RANGE -- BUILD-COMMAND...",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Build past commits and store them",
    .description = "Builds the first-parent commits of a git range, oldest first, in a temporary "
                   "work tree, each as by `ptxtrack run`. Commits that are stored are skipped, so "
                   "the same command resumes.\n\n"
                   "  ptxtrack backfill HEAD~50..HEAD -- make -j16\n"
                   "  ptxtrack backfill --every 10 v1.0..main -- sh -c 'cmake -B b && make -C b'",
    .options = {options, worktree_options, connection_options, project_options, policy_options},
    .formats = "text,json",
    .takes_command = true,
    .run = run,
};
