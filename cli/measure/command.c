#include "cli/client/client.h"
#include "cli/client/profile_option.h"
#include "cli/client/verdict_output.h"
#include "cli/measure/trial.h"
#include "cli/output.h"
#include "cli/profiler/profile_output.h"
#include "cli/profiler/profiled_run.h"
#include "lib/api/operations/diff.h"
#include "lib/base/error.h"
#include "lib/input/profile/profile_file.h"
#include "lib/profile/interval.h"

#define RUNS_DEFAULT 20
#define SECONDS_DEFAULT 300
#define WARM_UPS_DEFAULT 1

static bool read_request(const struct invocation *invocation, struct trial_request *request,
                         GError **error)
{
    const json_t *options = invocation->options;
    if (invocation->arguments[2])
        return fail(error, ERROR_INVALID,
                    "give two commands, each in quotes: ptxtrack measure 'old/app 1' 'new/app 1'");
    *request =
        (struct trial_request){.commands = {invocation->arguments[0], invocation->arguments[1]},
                               .cupti = json_get_text(options, "cupti"),
                               .warm_ups = (int)json_get_int(options, "warmup", WARM_UPS_DEFAULT),
                               .runs_max = (int)json_get_int(options, "runs", RUNS_DEFAULT),
                               .seconds_max = json_get_int(options, "max_time", SECONDS_DEFAULT)};
    if (request->runs_max < INTERVAL_RUNS_MIN || request->runs_max > INTERVAL_RUNS_MAX)
        return fail(error, ERROR_INVALID, "--runs must be from %d to %d: one run shows no noise",
                    INTERVAL_RUNS_MIN, INTERVAL_RUNS_MAX);
    if (json_object_get(options, "commit") && !json_get_bool(options, "store"))
        return fail(error, ERROR_INVALID, "--commit says where to store the result: add --store");
    return request->seconds_max > 0 ||
           fail(error, ERROR_INVALID, "--max-time must be at least 1 second");
}

/* The profile takes the way of any other, so that a stored one is judged as it is here. */
static int print_verdict(const struct invocation *invocation, json_t *params, struct trial *trial,
                         const char *profile, GError **error)
{
    json_put_text(params, "profile", profile);
    const char *policy = json_get_text(invocation->options, "policy");
    struct diff_labels labels = {"the old command", "the new command",
                                 policy ? policy : POLICY_FILE_NAME};
    g_autoptr(verdict_printer_t) printer = verdict_printer_new(invocation, NULL);
    verdict_printer_set_limit(printer, params);
    struct api_request request = {.params = params, .sink = verdict_printer_sink(printer)};
    g_autoptr(json_t) comparison =
        diff_facts(&request, trial->pairs->judged[0], trial->pairs->judged[1], labels, error);
    return comparison ? verdict_printer_finish(printer) : EXIT_ERROR;
}

static bool store(const struct invocation *invocation, json_t *build, const char *profile,
                  GError **error)
{
    json_put_text(build, "profile", profile);
    g_autoptr(json_t) result = profile_send(invocation, build, error);
    if (result)
        output_message("stored the measurement with the build of %.12s",
                       json_get_text(result, "commit"));
    else
        g_prefix_error(error, "the measurement was not stored: ");
    return result;
}

static int run(struct invocation *invocation, GError **error)
{
    const char *path = json_get_text(invocation->options, "output");
    struct trial_request request;
    if (!read_request(invocation, &request, error) || (path && !profile_output_check(path, error)))
        return EXIT_ERROR;
    g_autoptr(json_t) params = invocation_params(invocation, "diff", error);
    if (!params || !params_add_checked_in_policy(params, ".", error))
        return EXIT_ERROR;
    g_autoptr(policy_t) policy = invocation_policy(invocation, false, error);
    g_autoptr(json_t) build = NULL;
    if (!policy || (json_get_bool(invocation->options, "store") &&
                    !(build = profile_describe_build(invocation, error))))
        return EXIT_ERROR;

    request.policy = policy;
    g_autoptr(trial_t) trial = trial_run(&request, error);
    if (!trial)
        return EXIT_ERROR;
    g_autofree char *profile = profile_format(trial->profile);
    int status = print_verdict(invocation, params, trial, profile, error);
    if (status == EXIT_ERROR || (path && !profile_output_write(path, profile, error)) ||
        (build && !store(invocation, build, profile, error)))
        return EXIT_ERROR;
    return status;
}

static const struct option_spec options[] = {
    {"runs", PARAMETER_NUMBER, "N", "Time each command at most N times (default: 20)"},
    {"max-time", PARAMETER_NUMBER, "SECONDS",
     "Start no more runs after this long, once each has had two (default: 300)"},
    {"warmup", PARAMETER_NUMBER, "N", "Run each command N times before timing it (default: 1)"},
    {"output", PARAMETER_TEXT, "FILE", "Write the result here, as a profile for --profile"},
    {"store", PARAMETER_FLAG, NULL, "Store the result with the new command's build"},
    {"commit", PARAMETER_LABEL, "COMMIT", "With --store: the commit of that build (default: HEAD)"},
    {0},
};

const struct command measure_command = {
    .name = "measure",
    .arguments = "OLD_COMMAND NEW_COMMAND",
    .min_arguments = 2,
    .max_arguments = -1,
    .summary = "Time two builds on a GPU, and say which kernels got slower",
    .description =
        "Runs the two shell commands in turn until each kernel whose code changed is decided. It "
        "takes the code from the running programs, and needs a GPU and CUPTI. The exit status is 1 "
        "if a kernel that matters to the total is surely slower by more than threshold.time (5% by "
        "default), or if `diff` would fail one that is not measured to be as fast. It is 2 if a "
        "command fails or launches nothing.\n\n"
        "  ptxtrack measure 'build-main/app 1000' 'build/app 1000'\n"
        "  ptxtrack measure --store 'python ../main/bench.py' 'python bench.py'",
    .options = {options, verdict_options, policy_options, cupti_options, connection_options,
                project_options},
    .formats = VERDICT_FORMATS,
    .run = run,
};
