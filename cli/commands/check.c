#include "cli/client/client.h"
#include "cli/client/inputs.h"
#include "cli/client/profile_option.h"
#include "cli/client/query.h"
#include "cli/client/spool.h"
#include "cli/client/upload.h"
#include "cli/client/verdict_output.h"
#include "cli/client/work_tree_build.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/url.h"
#include "lib/history/ancestry.h"
#include "lib/input/input.h"

#define POLL_INTERVAL_US (G_USEC_PER_SEC / 2)
#define POLL_INTERVAL_MAX_US (5 * G_USEC_PER_SEC)

/* `variant` is NULL for all of them. */
static bool has_arrived(const json_t *variants, const char *variant)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const json_t *each = json_array_get(variants, i);
        if (variant && g_strcmp0(variant, json_get_text(each, "variant")) != 0)
            continue;
        const char *status = json_get_text_or(each, "status", "");
        if (g_str_equal(status, "missing") || g_str_equal(status, "incomplete"))
            return false;
        found = true;
    }
    return found;
}

/* Once the time is up, the check itself says what is missing. */
static void wait_for_build(const struct invocation *invocation, const json_t *params)
{
    gint64 deadline =
        g_get_monotonic_time() + json_get_int(invocation->options, "wait", 0) * G_USEC_PER_SEC;
    g_autoptr(json_t) question = params_for(params, "variants");
    gint64 interval = POLL_INTERVAL_US;
    for (gint64 left; (left = deadline - g_get_monotonic_time()) > 0;) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) answer = client_call(invocation, "variants", question, NULL, &error);
        if (answer
                ? has_arrived(json_object_get(answer, "variants"), json_get_text(params, "variant"))
                : !g_error_matches(error, PTX_ERROR, ERROR_NOT_FOUND))
            return;
        if (interval == POLL_INTERVAL_US)
            output_message("waiting for the build to be complete");
        g_usleep(MIN(interval, left));
        interval = MIN(interval * 2, POLL_INTERVAL_MAX_US);
    }
}

static json_t *ask(const struct invocation *invocation, const char *operation, json_t *params,
                   struct facts *facts, struct verdict_printer *printer, GError **error)
{
    verdict_printer_set_limit(printer, params);
    const struct row_sink *sink = verdict_printer_sink(printer);
    g_autoptr(GError) cause = NULL;
    json_t *result = client_stream(invocation, operation, params, facts, sink, &cause);
    /* This clone may know, or be able to fetch, ancestry that the uploads lacked. */
    if (g_error_matches(cause, PTX_ERROR, ERROR_SHORT_HISTORY) &&
        upload_describe_further_back(params, "."))
        return client_stream(invocation, operation, params, facts, sink, error);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return result;
}

static json_t *check_stored(const struct invocation *invocation, struct verdict_printer *printer,
                            GError **error)
{
    g_autoptr(json_t) described = invocation_params(invocation, "check", error);
    if (!described || !params_add_profile(described, "profile", error))
        return NULL;
    if (json_get_bool(invocation->options, "partial") ||
        json_object_get(invocation->options, "parent"))
        return fail_null(error, ERROR_INVALID,
                         "--partial and --parent describe an INPUT, and none is given");
    query_resolve_commit(described, "commit");
    query_resolve_commit(described, "base");
    /* Never the newest build in place of this commit's: that would pass a build that was lost. And
     * the job's branch and target are not those of a commit that is asked for by name. */
    g_autofree char *head = git_resolve_commit(".", "HEAD");
    const char *named = json_get_text(described, "commit");
    bool is_own = !named || g_strcmp0(named, head) == 0;
    if ((is_own || json_object_get(described, "target_branch")) &&
        !upload_describe_position(described, ".", error))
        return NULL;
    g_autoptr(json_t) params = params_for(described, "check");
    if (json_get_int(invocation->options, "wait", 0) > 0)
        json_put_bool(params, "all_variants", true);
    /* The file at hand belongs to HEAD; any other build has its own. */
    if (g_strcmp0(head, json_get_text(params, "commit")) == 0 &&
        !params_add_checked_in_policy(params, ".", error))
        return NULL;
    work_tree_prefer_stored(invocation, params);
    wait_for_build(invocation, params);
    return ask(invocation, "check", params, NULL, printer, error);
}

static bool describe_fresh(json_t *params, const struct facts *facts, GError **error)
{
    g_autofree char *head = git_resolve_commit(".", "HEAD");
    bool named = json_object_get(params, "commit");
    /* Uncommitted work is a child of HEAD, not HEAD's own build. */
    g_autoptr(uncommitted_t) work = uncommitted_find(".");
    bool uncommitted =
        !named && head && !json_object_get(params, "parent") && work_tree_changed_file(work, facts);
    if (!named && !head)
        json_put_text(params, "commit", UNCOMMITTED);
    if (!upload_describe(params, ".", error))
        return false;
    if (uncommitted) {
        json_put_text(params, "commit", UNCOMMITTED);
        json_put(params, "parent", json_pack("[s]", head));
    }
    query_resolve_commit(params, "base");
    return params_add_checked_in_policy(params, ".", error);
}

static json_t *check_fresh(const struct invocation *invocation, struct verdict_printer *printer,
                           GError **error)
{
    g_autoptr(json_t) described = invocation_params(invocation, "check_log", error);
    if (!described || !params_add_profile(described, "profile", error))
        return NULL;
    g_autoptr(facts_t) facts =
        inputs_load(invocation, (const char *const *)invocation->arguments, error);
    if (!facts ||
        (!json_get_bool(described, "partial") &&
         !input_require_kernels(facts, invocation->arguments[0], error)) ||
        !describe_fresh(described, facts, error))
        return NULL;
    json_object_clear(facts->header);
    g_autoptr(json_t) params = params_for(described, "check_log");
    return ask(invocation, "check_log", params, facts, printer, error);
}

static int run(struct invocation *invocation, GError **error)
{
    if (!spool_flush(invocation, error))
        return EXIT_ERROR;
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    const char *url = json_get_text(invocation->options, "url");
    /* JSON stays the same with --db and with --server. */
    g_autoptr(json_t) extras = json_object();
    g_autofree char *shown = url || server ? url_without_secrets(url ? url : server) : NULL;
    if (url || (server && !g_str_equal(invocation->format, "json")))
        json_put_text(extras, "url", shown);
    g_autoptr(verdict_printer_t) printer = verdict_printer_new(invocation, extras);
    g_autoptr(json_t) comparison = invocation->arguments[0]
                                       ? check_fresh(invocation, printer, error)
                                       : check_stored(invocation, printer, error);
    return comparison ? verdict_printer_finish(printer) : EXIT_ERROR;
}

static const struct option_spec check_options[] = {
    {"commit", PARAMETER_LABEL, "SHA", "The build to judge (default: git's HEAD)"},
    {"base", PARAMETER_LABEL, "SHA", "Compare with this commit's build"},
    {"base-variant", PARAMETER_LABEL, "NAME",
     "Compare with this variant, as for a toolkit upgrade"},
    {"target-branch", PARAMETER_LABEL, "NAME", "The branch that this one is to be merged into"},
    {"allow-first", PARAMETER_FLAG, NULL, "Let a build pass that nothing was built before"},
    {"wait", PARAMETER_NUMBER, "SECONDS",
     "Wait this long for the build, its shards and its variants"},
    {"url", PARAMETER_TEXT, "URL", "The dashboard that reports link to (default: the server)"},
    {"branch", PARAMETER_LABEL, "NAME", "Its branch (default: from CI or git)"},
    {"parent", PARAMETER_LIST, "SHA", "With INPUT: its parent (default: from git)"},
    {"toolkit", PARAMETER_LABEL, "VERSION", "With INPUT: the CUDA toolkit"},
    {"partial", PARAMETER_FLAG, NULL, "With INPUT: take the kernels it lacks from earlier builds"},
    {0},
};

const struct command check_command = {
    .name = "check",
    .arguments = "[INPUT...]",
    .max_arguments = -1,
    .summary = "Judge a build against its baseline",
    .description =
        "Judges a stored build, or else any INPUT of `ingest`, which is not stored. The "
        "baseline is the nearest ancestor with a complete build of the same variant; for a branch, "
        "from its merge base. Without --variant, all variants of a stored commit are judged, and "
        "the worst is reported.\n\n"
        "Exits with 0 for pass or warn and with 1 for fail. With nothing to judge (no build, no "
        "baseline, shards missing) it exits with 2.\n\n"
        "  ptxtrack check --format markdown > report.md\n"
        "  ptxtrack check build/\n"
        "  ptxtrack check --variant cuda13 --base-variant cuda12",
    .options = {project_options, check_options, verdict_options, launch_options, policy_options,
                profile_options, connection_options},
    .formats = VERDICT_FORMATS,
    .run = run,
};
