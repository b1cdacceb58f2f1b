#include "cli/client/client.h"
#include "cli/client/gap_output.h"
#include "cli/client/inputs.h"
#include "cli/client/profile_option.h"
#include "cli/client/upload.h"
#include "cli/client/work_tree_build.h"
#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"

#include <string.h>

/* A report repeats them in its commands, for which only a path within the checkout is of use. */
static void describe_inputs(json_t *params, char **paths)
{
    g_autofree char *lines = g_strjoinv("\n", paths);
    bool is_portable = strlen(lines) <= LIMIT_NOTE_BYTES;
    for (char **path = paths; *path; path++)
        is_portable &= !strchr("/-", **path) && !strchr(*path, '\n');
    if (is_portable)
        json_put_text(params, "inputs", lines);
}

static int run(struct invocation *invocation, GError **error)
{
    if (!invocation->arguments[0] && json_object_get(invocation->options, "profile"))
        return profile_add_to_build(invocation, error);
    if (!invocation->arguments[0]) {
        fail(error, ERROR_INVALID,
             "give an INPUT to store, or --profile for a stored build; see 'ptxtrack ingest "
             "--help'");
        return EXIT_ERROR;
    }
    g_autoptr(facts_t) facts =
        inputs_load(invocation, (const char *const *)invocation->arguments, error);
    if (!facts)
        return EXIT_ERROR;
    g_autoptr(json_t) params = upload_params(invocation, error);
    if (!params || !params_add_profile(params, "profile", error))
        return EXIT_ERROR;
    describe_inputs(params, invocation->arguments);
    work_tree_describe(params, invocation->options, facts);
    g_autofree char *label = g_strjoinv(", ", invocation->arguments);
    g_autoptr(json_t) result = upload_send(
        invocation, params, facts, g_str_equal(label, "-") ? "standard input" : label, error);
    if (!result)
        return EXIT_ERROR;
    gap_output(facts);
    output_notes(json_object_get(result, "notes"));
    if (!output_data(invocation, NULL, result)) {
        g_autofree char *summary = upload_summary(result);
        output_line("%s", summary);
        profile_print_use(result);
    }
    return EXIT_DONE;
}

static const struct option_spec options[] = {
    {"gpu", PARAMETER_LABEL, "GPU",
     "Assemble the PTX that this GPU would run, as for the policy's gpus"},
    {0},
};

const struct command ingest_command = {
    .name = "ingest",
    .arguments = "[INPUT...]",
    .max_arguments = -1,
    .summary = "Store a build from its logs, binaries or build folder",
    .description =
        "INPUT is a log (- for standard input), a binary, a JIT cache, or a folder or "
        "archive of them. The commit, its ancestry, branch, tags and time "
        "come from the CI service and git unless given. Sending the same build again "
        "changes nothing. Outside CI, an upload that finds the server down is spooled.\n\n"
        "  ptxtrack ingest build/\n"
        "  make 2>&1 | ptxtrack ingest --partial -\n"
        "  ptxtrack ingest --shard sm_90 --shards 2 build.log",
    .options = {connection_options, project_options, build_options, upload_options, policy_options,
                profile_options, options},
    .formats = "text,json",
    .run = run,
};
