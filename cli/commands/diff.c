#include "lib/api/operations/diff.h"
#include "cli/client/inputs.h"
#include "cli/client/params.h"
#include "cli/client/profile_option.h"
#include "cli/client/verdict_output.h"
#include "lib/base/error.h"
#include "lib/policy/policy.h"

static const char *label_of(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

static int run(struct invocation *invocation, GError **error)
{
    const char *old = invocation->arguments[0], *new = invocation->arguments[1];
    if (g_str_equal(old, "-") && g_str_equal(new, "-")) {
        fail(error, ERROR_INVALID, "only one of OLD and NEW can be standard input");
        return EXIT_ERROR;
    }
    g_autoptr(json_t) params = invocation_params(invocation, "diff", error);
    if (!params || !params_add_checked_in_policy(params, ".", error) ||
        !params_add_profile(params, "profile", error) ||
        !params_add_profile(params, "old_profile", error))
        return EXIT_ERROR;
    g_autoptr(facts_t) before = inputs_load_compared(invocation, old, COMPARED_OLD, error);
    g_autoptr(facts_t) after =
        before ? inputs_load_compared(invocation, new, COMPARED_NEW, error) : NULL;
    if (!after)
        return EXIT_ERROR;

    const char *policy = json_get_text(invocation->options, "policy");
    struct diff_labels labels = {label_of(old), label_of(new), policy ? policy : POLICY_FILE_NAME};
    g_autoptr(verdict_printer_t) printer = verdict_printer_new(invocation, NULL);
    verdict_printer_set_limit(printer, params);
    verdict_printer_ask_owner(printer, new, after);
    struct api_request request = {.params = params, .sink = verdict_printer_sink(printer)};
    g_autoptr(json_t) comparison = diff_facts(&request, before, after, labels, error);
    return comparison ? verdict_printer_finish(printer) : EXIT_ERROR;
}

static const struct option_spec options[] = {
    {"arch", PARAMETER_LABEL, "LIST", "Judge only these architectures, such as sm_80,sm_90"},
    {"old-profile", PARAMETER_LIST, "FILE", "A profile of OLD, to compare GPU time with --profile"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .arguments = "OLD NEW",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Judge one build against another, without a database",
    .description =
        "OLD and NEW are each a log (- for standard input), a binary, a JIT cache, or a folder or "
        "archive of them. "
        "It says which kernels' code changed. The exit status is 1 if one got worse: its occupancy "
        "fell, it spills, its instructions show a likely slowdown, or it breaks the policy. It is "
        "2 if there is nothing to judge.\n\n"
        "  ptxtrack diff main.log branch.log\n"
        "  ptxtrack diff --gpu H100 --block-size 256 build-cuda12 build-cuda13\n"
        "  ptxtrack diff --arch sm_90 v1/libops.so v2/libops.so\n"
        "  ptxtrack diff --format kernels build-main build > to-benchmark.txt\n"
        "  ptxtrack diff --format markdown main.log branch.log > comment.md",
    .options = {options, verdict_options, launch_options, policy_options, profile_options},
    .formats = VERDICT_FORMATS,
    .run = run,
};
