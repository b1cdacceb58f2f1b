#include "cli/client/upload.h"

#include "cli/client/client.h"
#include "cli/client/spool.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/input/input.h"
#include "lib/report/record_json.h"

const struct option_spec build_options[] = {
    {"commit", PARAMETER_LABEL, "SHA", "The commit that was built (default: git's HEAD)"},
    {"parent", PARAMETER_LIST, "SHA", "Its parent; repeat for a merge (default: from git)"},
    {"branch", PARAMETER_LABEL, "NAME", "Its branch (default: from the CI service or git)"},
    {"target-branch", PARAMETER_LABEL, "NAME", "The branch that it is to be merged into"},
    {"default-branch", PARAMETER_LABEL, "NAME", "Set the project's main line"},
    {"tag", PARAMETER_LIST, "NAME", "A release that the commit is; git's tags are stored anyway"},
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
    {"retry", PARAMETER_FLAG, NULL, "Take the place of a failed attempt, or add to a partial one"},
    {"replace", PARAMETER_FLAG, NULL, "Replace a different build of the same commit"},
    {"no-spool", PARAMETER_FLAG, NULL, "Fail if the server is down, and keep nothing for later"},
    {0},
};

json_t *upload_params(const struct invocation *invocation, GError **error)
{
    if (!client_require_lasting_history(invocation, error))
        return NULL;
    g_autoptr(json_t) params = invocation_params(invocation, "ingest", error);
    if (!params || !upload_describe(params, ".", error) ||
        !params_add_checked_in_policy(params, ".", error))
        return NULL;
    /* Only a checkout can show that the commit has no policy. */
    g_autofree char *here = g_get_current_dir();
    g_autofree char *checkout = git_top_folder(here);
    if (!checkout && !json_object_get(params, "policy"))
        json_put_bool(params, "inherit_policy", true);
    upload_describe_branch_head(params, ".");
    return g_steal_pointer(&params);
}

static json_t *spool_for_later(const char *server, const json_t *params, struct facts *facts,
                               const GError *cause, GError **error)
{
    if (!spool_outlives_job())
        return fail_null(error, cause->code,
                         "%s. The build is NOT stored: run the job again, or set PTXTRACK_SPOOL to "
                         "a folder that outlives it",
                         cause->message);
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
    if (g_strcmp0(stored, "unstored") == 0)
        return g_strdup_printf("Kept for check only: %.12s on %s: %s", commit,
                               json_get_text(result, "branch"), size);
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
