#include "cli/client/client.h"
#include "cli/client/gap_output.h"
#include "cli/client/upload.h"
#include "cli/client/work_tree_build.h"
#include "cli/hook/watched_build.h"
#include "cli/output.h"
#include "lib/base/error.h"

static const struct option_spec options[] = {
    {"build-dir", PARAMETER_LIST, "DIR",
     "Where the objects go (default: the folder that the command names, else this one)"},
    {0},
};

static bool store(const struct invocation *invocation, json_t *params, struct watched_build *build,
                  GError **error)
{
    if (build->unreadable) {
        g_propagate_error(error, g_steal_pointer(&build->unreadable));
        return false;
    }
    struct facts *facts = build->facts;
    bool saw_nothing = facts_count(facts, RECORD_KERNEL) == 0 && !facts->failed;
    bool failed = build->result.wait_status != 0;
    if (saw_nothing && (failed || !json_get_bool(params, "partial")))
        return fail(error, ERROR_UNUSABLE, "no kernel was compiled, so nothing is stored. %s",
                    failed              ? "The build failed first."
                    : facts->notes->len ? (const char *)facts->notes->pdata[0]
                                        : "If the build was up to date, give --build-dir or clean "
                                          "it once.");
    facts->failed |= failed;
    work_tree_describe(params, invocation->options, facts);
    g_autoptr(json_t) result = upload_send(invocation, params, facts, "the build", error);
    if (!result)
        return false;
    gap_output(facts);
    output_notes(json_object_get(result, "notes"));
    if (!output_data(invocation, NULL, result)) {
        g_autofree char *summary = upload_summary(result);
        output_message("%s", summary);
    }
    return true;
}

static int run(struct invocation *invocation, GError **error)
{
    /* First, so that a mistake shows before an hour's build. */
    g_autoptr(json_t) params = upload_params(invocation, error);
    g_autoptr(policy_t) policy = params ? invocation_policy(invocation, false, error) : NULL;
    if (!policy)
        return EXIT_ERROR;
    struct build_request request = {
        invocation->trailing, ".", json_object_get(invocation->options, "build_dir"),
        g_str_equal(invocation->format, "json") ? BUILD_OUTPUT_TO_STDERR : BUILD_OUTPUT_SHOWN,
        policy->targets};
    g_autoptr(watched_build_t) build = watched_build_run(&request, error);
    if (!build)
        return EXIT_ERROR;
    int status = build->result.wait_status;
    if (!build->facts && !build->unreadable)
        return status == 0 ? process_raise(build->result.interrupted_by) : process_end_like(status);

    g_autoptr(GError) cause = NULL;
    if (!store(invocation, params, build, &cause))
        output_message("%s", cause->message);
    return status == 0 && cause ? EXIT_ERROR : process_end_like(status);
}

const struct command run_command = {
    .name = "run",
    .arguments = "-- BUILD-COMMAND...",
    .summary = "Run a build, record its kernels and store them",
    .description = "For builds that cannot take a launcher. Every nvcc and clang CUDA compile goes "
                   "through `ptxtrack cc`, and the record files are stored as by `ptxtrack "
                   "ingest`. The build's output and exit status pass through; with --format json "
                   "its output goes to stderr.\n\n"
                   "  ptxtrack run -- make -j16\n"
                   "  ptxtrack run --variant debug -- cmake --build build-debug",
    .options = {options, connection_options, project_options, build_options, upload_options,
                policy_options},
    .formats = "text,json",
    .takes_command = true,
    .run = run,
};
