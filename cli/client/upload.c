#include "cli/client/upload.h"

#include "cli/client/client.h"
#include "cli/client/spool.h"
#include "cli/output.h"
#include "cli/vcs/ci.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/input/input.h"
#include "lib/report/record_json.h"

const struct option_spec build_options[] = {
    {"commit", PARAMETER_LABEL, "SHA", "The commit that was built (default: git's HEAD)"},
    {"parent", PARAMETER_LIST, "SHA", "Its parent; repeat for a merge (default: from git)"},
    {"branch", PARAMETER_LABEL, "NAME", "Its branch (default: from the CI service or git)"},
    {"target-branch", PARAMETER_LABEL, "NAME", "The branch that it is to be merged into"},
    {"default-branch", PARAMETER_LABEL, "NAME", "The project's main line"},
    {"time", PARAMETER_TEXT, "ISO", "The commit's time (default: from git, else now)"},
    {"subject", PARAMETER_TEXT, "TEXT", "The commit's subject (default: from git)"},
    {"pull-request", PARAMETER_LABEL, "NUMBER", "The pull or merge request"},
    {"job-url", PARAMETER_TEXT, "URL", "The CI job's page"},
    {"commit-url", PARAMETER_TEXT, "URL", "The commit's page"},
    {0},
};

const struct option_spec upload_options[] = {
    {"toolkit", PARAMETER_LABEL, "VERSION", "The CUDA toolkit, where the input does not say"},
    {"shard", PARAMETER_LABEL, "NAME", "Add to a build that several jobs share, under this name"},
    {"shards", PARAMETER_NUMBER, "N", "How many shards make the build complete"},
    {"partial", PARAMETER_FLAG, NULL, "Carry the kernels that are missing over from the parent"},
    {"failed", PARAMETER_FLAG, NULL, "Record the build as failed"},
    {"retry", PARAMETER_FLAG, NULL, "Take the place of a failed build of the same commit"},
    {"replace", PARAMETER_FLAG, NULL, "Replace a different build of the same commit"},
    {"no-spool", PARAMETER_FLAG, NULL, "Fail if the server is down, and keep nothing for later"},
    {0},
};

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

bool upload_describe_from_git(json_t *params, const char *folder)
{
    g_autofree char *commit = git_resolve_commit(folder, json_get_text(params, "commit"));
    if (commit) {
        json_put_text(params, "commit", commit);
        g_autofree char *time = git_run(folder, NULL, "log", "-1", "--no-show-signature",
                                        "--format=%cI", commit, "--", NULL);
        g_autofree char *subject = git_subject(folder, commit);
        g_autofree char *default_branch = git_default_branch(folder);
        fill(params, "time", time);
        fill(params, "subject", subject);
        fill(params, "default_branch", default_branch);
    }
    if (commit && !json_object_get(params, "branch")) {
        /* With no branch at all it would be taken for the default branch's. */
        g_autofree char *branch = git_branch_of(folder, commit);
        fill(params, "branch", branch ? branch : "detached");
    }
    if (json_array_size(json_object_get(params, "parent")) > 0) {
        describe_given_parents(params, folder);
        return true;
    }
    return commit && describe_ancestry(params, folder, commit);
}

bool upload_describe(json_t *params, const char *folder, GError **error)
{
    g_autoptr(json_t) job = ci_describe();
    if (!json_get_text(params, "commit")) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *head = git_run(folder, &cause, "rev-parse", "--verify", "HEAD", NULL);
        fill(params, "commit", head ? head : json_get_text(job, "commit"));
        if (!json_get_text(params, "commit"))
            return fail(error, ERROR_INVALID, "no commit is known: give --commit (%s)",
                        cause ? cause->message : "git names none");
    }
    /* A job that was started for one branch may have checked out another's commit. A pull request
     * has two commits, its head and the merge. */
    g_autofree char *known = git_resolve_commit(folder, json_get_text(params, "commit"));
    if (known && json_get_text(job, "commit") && !json_get_text(job, "pull_request") &&
        !g_str_equal(known, json_get_text(job, "commit")))
        json_object_del(job, "branch");
    static const char *const copied[] = {"branch", "target_branch", "default_branch",
                                         "pull_request", "job_url"};
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        fill(params, copied[i], json_get_text(job, copied[i]));

    bool whole_ancestry = upload_describe_from_git(params, folder);
    const char *commit = json_get_text(params, "commit");
    const char *ancestor = json_get_text(job, "known_ancestor");
    if (!whole_ancestry && g_strcmp0(commit, json_get_text(job, "commit")) == 0 &&
        g_strcmp0(commit, ancestor) != 0)
        fill(params, "known_ancestor", ancestor);
    if (json_get_text(job, "commit_url_prefix")) {
        g_autofree char *escaped = g_uri_escape_string(commit, NULL, false);
        g_autofree char *url = g_strconcat(json_get_text(job, "commit_url_prefix"), escaped, NULL);
        fill(params, "commit_url", url);
    }
    return true;
}

json_t *upload_params(const struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) params = invocation_params(invocation, "ingest", error);
    if (!params || !upload_describe(params, ".", error) ||
        !params_add_checked_in_policy(params, ".", error))
        return NULL;
    if (!json_get_text(invocation->options, "commit") && git_has_changes("."))
        output_message("the work tree has uncommitted changes, yet this build counts as HEAD's");
    return g_steal_pointer(&params);
}

static json_t *spool_for_later(const char *server, const json_t *params, struct facts *facts,
                               const GError *cause, GError **error)
{
    g_autofree char *path = spool_add(server, params, facts, error);
    if (!path) {
        g_prefix_error(error, "%s; and ", cause->message);
        return NULL;
    }
    output_message("%s", cause->message);
    output_message("the build is NOT stored yet: it is spooled in %s, and goes with the next "
                   "upload or check, or with `ptxtrack spool --send`",
                   path);
    json_t *result = json_pack("{s:b, s:n}", "spooled", true, "build");
    json_put_text(result, "project", json_get_text(params, "project"));
    json_put_text(result, "commit", json_get_text(params, "commit"));
    json_put_int(result, "kernel_count", (json_int_t)facts_count(facts, RECORD_KERNEL));
    json_put_text(result, "path", path);
    json_put(result, "notes", texts_json(facts->notes));
    return result;
}

json_t *upload_send(const struct invocation *invocation, const json_t *params, struct facts *facts,
                    const char *label, GError **error)
{
    facts->failed |= json_get_bool(params, "failed");
    if (!json_get_bool(params, "partial") && !input_require_kernels(facts, label, error))
        return NULL;
    /* An input's header must not choose where or how the build is stored. */
    json_object_clear(facts->header);

    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    g_autoptr(GError) cause = NULL;
    json_t *result = NULL;
    if (spool_send_before(invocation, params, &cause))
        result = client_call(invocation, "ingest", params, facts, &cause);
    if (result)
        return result;
    if (server && spool_is_worth_waiting(cause) && !json_get_bool(invocation->options, "no_spool"))
        return spool_for_later(server, params, facts, cause, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

char *upload_summary(const json_t *result)
{
    const char *commit = json_get_text(result, "commit");
    json_int_t kernels = json_get_int(result, "kernel_count", 0);
    g_autofree char *size = g_strdup_printf("%lld kernel%s", kernels, kernels == 1 ? "" : "s");
    if (json_get_bool(result, "spooled"))
        return g_strdup_printf("Spooled %.12s: %s", commit, size);

    const char *stored = json_get_text(result, "stored");
    const char *verb = g_strcmp0(stored, "same") == 0       ? "Already stored:"
                       : g_strcmp0(stored, "replaced") == 0 ? "Replaced"
                       : g_strcmp0(stored, "shard") == 0    ? "Added a shard to"
                                                            : "Stored";
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s build %lld of %s (%.12s on %s): %s", verb,
                    json_get_int(result, "build", 0), json_get_text(result, "project"), commit,
                    json_get_text(result, "branch"), size);
    if (json_get_int(result, "carried_count", 0) > 0)
        g_string_append_printf(line, ", %lld carried", json_get_int(result, "carried_count", 0));
    if (json_get_int(result, "shards_expected", 0) > 1)
        g_string_append_printf(line, ", %lld of %lld shards",
                               json_get_int(result, "shards_received", 0),
                               json_get_int(result, "shards_expected", 0));
    if (g_strcmp0(json_get_text(result, "status"), "failed") == 0)
        g_string_append(line, "; the build failed");
    return g_string_free(line, false);
}
