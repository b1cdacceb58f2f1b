#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"
#include "lib/report/verdict_parts.h"
#include "lib/store/projects.h"

static const struct column diagnostic_columns[] = {
    {"severity"}, {"kind"}, {"message"}, {"explanation"}, {"name"}, {"source"},
    {"file"},     {"line"}, {0},
};

static void print_details(const json_t *detail)
{
    const json_t *diagnostics = json_object_get(detail, "diagnostics");
    for (size_t i = 0; i < json_array_size(diagnostics); i++) {
        const json_t *diagnostic = json_array_get(diagnostics, i);
        output_line("%s: %s", json_get_text(diagnostic, "severity"),
                    json_get_text(diagnostic, "message"));
        if (json_get_text(diagnostic, "explanation"))
            output_line("  %s", json_get_text(diagnostic, "explanation"));
    }
    if (!json_array_size(diagnostics))
        output_line("The compiler had no diagnostics.");
    output_notes(json_object_get(detail, "notes"));
}

static void print_heading(const json_t *build)
{
    const char *subject = json_get_text(build, "subject");
    const char *variant = json_get_text_or(build, "variant", DEFAULT_VARIANT);
    g_autofree char *named =
        g_str_equal(variant, DEFAULT_VARIANT) ? g_strdup("") : g_strdup_printf(" (%s)", variant);
    output_line("%.*s%s on %s, %.10s, %s%s%s", SHOWN_COMMIT(json_get_text(build, "commit")), named,
                json_get_text(build, "branch"), json_get_text(build, "time"),
                json_get_text(build, "status"), subject ? ": " : "", subject ? subject : "");
}

static void print_former(const json_t *former)
{
    if (json_array_size(former))
        output_line("%s", "");
    for (size_t i = 0; i < json_array_size(former); i++) {
        const json_t *kernel = json_array_get(former, i);
        output_line("Renamed or removed after %.*s: %s",
                    SHOWN_COMMIT(json_get_text(json_object_get(kernel, "last_seen"), "commit")),
                    json_get_text(kernel, "name"));
    }
}

static int run(struct invocation *invocation, GError **error)
{
    bool diagnostics = json_get_bool(invocation->options, "diagnostics");
    bool grouped = json_object_get(invocation->options, "group");
    if (invocation->arguments[0] && g_str_equal(invocation->format, "text"))
        json_put_bool(invocation->options, "former", true);
    g_autoptr(json_t) result = diagnostics
                                   ? query_run_on_own_branch(invocation, "build", NULL, NULL, error)
                                   : query_run_on_own_branch(invocation, "kernels", "search",
                                                             invocation->arguments[0], error);
    if (!result)
        return EXIT_ERROR;
    const json_t *rows = json_object_get(result, diagnostics ? "diagnostics"
                                                 : grouped   ? "groups"
                                                             : "kernels");
    const struct column *columns = diagnostics ? diagnostic_columns
                                   : grouped   ? api_find("kernels")->group_columns
                                               : api_find("kernels")->columns;
    if (output_data(invocation, NULL, result))
        return EXIT_DONE;
    if (g_str_equal(invocation->format, "csv")) {
        output_csv(rows, columns);
        return EXIT_DONE;
    }
    print_heading(diagnostics ? result : json_object_get(result, "build"));
    g_autofree char *profile =
        profile_describe(profile_view_of(json_object_get(result, "profile")));
    if (profile)
        output_line("%s", profile);
    output_line("%s", "");
    if (diagnostics)
        print_details(result);
    else if (json_array_size(rows))
        output_table(rows, columns);
    else
        output_line("No kernel matches.");
    print_former(json_object_get(result, "former"));
    output_truncation(json_array_size(rows), json_get_int(result, "total", 0), "rows");
    return EXIT_DONE;
}

const struct command show_command = {
    .name = "show",
    .arguments = "[PATTERN]",
    .max_arguments = 1,
    .summary = "List one build's kernels",
    .description =
        "Lists the kernels of a stored build with their occupancy. PATTERN is words of a name or "
        "file, which may hold * and ?.\n\n"
        "LOCAL is local memory per thread, SPILLS the bytes of spill stores plus loads and SMEM "
        "the static "
        "shared memory. OCC is the occupancy at BLOCK threads; FROM says where that block size "
        "came from, and \"best\" that none is known.\n\n"
        "  ptxtrack show --sort registers --limit 10\n"
        "  ptxtrack show --commit HEAD~3 --arch sm_90 --only spilling\n"
        "  ptxtrack show --gpu H100 --block-size 256 attention",
    .options = {project_options, branch_options,
                (const struct option_spec[]){
                    {"commit", PARAMETER_LABEL, "SHA", "The build (default: the branch's newest)"},
                    {"source", PARAMETER_TEXT, "FILE", "Only the kernels of this file"},
                    {"only", PARAMETER_LABEL, "WHICH", "spilling, ambiguous, carried or functions"},
                    {"sort", PARAMETER_LABEL, "KEY",
                     "name, source, arch, headroom, time_share, or a figure such as spills"},
                    {"order", PARAMETER_LABEL, "ORDER", "asc or desc (default: the worst first)"},
                    {"group", PARAMETER_LABEL, "KEY", "Sum up by family (template) or source"},
                    {"limit", PARAMETER_NUMBER, "N", "At most N rows"},
                    {"diagnostics", PARAMETER_FLAG, NULL, "The compiler's messages instead"},
                    {0},
                },
                launch_options, policy_options, connection_options},
    .formats = "text,json,csv",
    .run = run,
};
