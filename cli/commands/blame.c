#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"
#include "lib/report/culprit_json.h"

static json_int_t build_id(const json_t *culprit, const char *which)
{
    return json_get_int(json_object_get(culprit, which), "build", 0);
}

static void print_culprits(const json_t *culprits)
{
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        const json_t *culprit = json_array_get(culprits, i);
        const json_t *above = i ? json_array_get(culprits, i - 1) : NULL;
        if (build_id(culprit, "introduced") != build_id(above, "introduced") ||
            build_id(culprit, "last_good") != build_id(above, "last_good")) {
            if (above)
                output_line("%s", "");
            query_print_origin(culprit, "");
        }
        const char *fix = json_get_text(json_object_get(culprit, "fixed"), "commit");
        const char *arch = json_get_text(culprit, "arch"),
                   *source = json_get_text(culprit, "source");
        g_autofree char *state =
            fix ? g_strdup_printf("  (%s in %.*s)", culprit_status(culprit), SHOWN_COMMIT(fix))
                : NULL;
        output_line("  %s  %s  %s%s%s%s", json_get_text(culprit, "severity"),
                    json_get_text(culprit, "name"), arch ? arch : "", source ? "  " : "",
                    source ? source : "", state ? state : "");
        if (json_get_text(culprit, "message"))
            output_line("        %s", json_get_text(culprit, "message"));
        if (json_get_text(culprit, "note"))
            output_line("        accepted: %s", json_get_text(culprit, "note"));
    }
}

static int run(struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) result =
        query_run_on_own_branch(invocation, "blame", "pattern", invocation->arguments[0], error);
    if (!result || output_data(invocation, "blame", result))
        return EXIT_DONE;
    const json_t *culprits = json_object_get(result, "culprits");
    const char *worst = json_get_text(json_array_get(culprits, 0), "severity");
    json_int_t build_count = json_get_int(result, "build_count", 0);
    if (!worst || g_str_equal(worst, "pass"))
        output_line("No rule was broken in the %lld build%s of %s%s", build_count,
                    build_count == 1 ? "" : "s", json_get_text(result, "branch"),
                    worst ? ". It last grew at:" : ", and nothing grew.");
    print_culprits(culprits);
    if (json_get_text(result, "bisect")) {
        output_line("%s", "");
        output_line("To find the commit: %s", json_get_text(result, "bisect"));
    }
    if ((json_int_t)json_array_size(culprits) < json_get_int(result, "total", 0))
        output_message("there are more; narrow the pattern");
    return EXIT_DONE;
}

const struct command blame_command = {
    .name = "blame",
    .arguments = "KERNEL",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Find the commit at which a kernel got worse",
    .description =
        "Names the commit at which a kernel got worse, or the range where some commits have no "
        "build. What still lasts comes first. KERNEL is a pattern, as for history.\n\n"
        "  ptxtrack blame --arch sm_80 flash_attn_combine_results",
    .options = {project_options, branch_options,
                (const struct option_spec[]){
                    {"source", PARAMETER_TEXT, "FILE", "Only the kernels of this file"},
                    {0},
                },
                launch_options, policy_options, connection_options},
    .formats = "text,json,csv",
    .run = run,
};
