#include "cli/client/client.h"
#include "cli/client/query.h"
#include "cli/output.h"
#include "lib/report/culprit_json.h"

#define TEXT_LIMIT 50

static void print_entry(const json_t *entry)
{
    const char *author = json_get_text(entry, "author"), *note = json_get_text(entry, "note");
    output_line("            %s %.10s%s%s%s%s",
                g_strcmp0(json_get_text(entry, "status"), "open") == 0 ? "reopened" : "accepted",
                json_get_text(entry, "time"), author ? " by " : "", author ? author : "",
                note ? ", note: " : "", note ? note : "");
}

static void print_regression(const json_t *regression)
{
    const char *arch = json_get_text(regression, "arch"),
               *source = json_get_text(regression, "source");
    const char *fix = json_get_text(json_object_get(regression, "fixed"), "commit");
    output_line("  %-8s  %s  %s  %s%s%s", culprit_status(regression),
                json_get_text(regression, "id"), json_get_text(regression, "name"),
                arch ? arch : "", source ? "  " : "", source ? source : "");
    output_line("            %s: %s", json_get_text(regression, "severity"),
                json_get_text_or(regression, "advice", json_get_text(regression, "message")));
    const json_t *trail = json_object_get(regression, "trail");
    for (size_t i = 0; i < json_array_size(trail); i++)
        print_entry(json_array_get(trail, i));
    if (fix)
        output_line("            %s in %.*s", culprit_status(regression), SHOWN_COMMIT(fix));
}

static void print_regressions(const json_t *regressions)
{
    json_int_t shown_build = 0;
    for (size_t i = 0; i < json_array_size(regressions); i++) {
        const json_t *regression = json_array_get(regressions, i);
        json_int_t build = json_get_int(json_object_get(regression, "introduced"), "build", 0);
        if (build != shown_build) {
            output_line("%s", "");
            query_print_origin(regression, "");
        }
        shown_build = build;
        print_regression(regression);
    }
}

static int run(struct invocation *invocation, GError **error)
{
    if (!json_object_get(invocation->options, "limit"))
        json_put_int(invocation->options, "limit",
                     g_str_equal(invocation->format, "text") ? TEXT_LIMIT : INT32_MAX);
    g_autoptr(json_t) result =
        query_run_on_own_branch(invocation, "regressions", NULL, NULL, error);
    if (!result || output_data(invocation, "regressions", result))
        return EXIT_DONE;
    const json_t *regressions = json_object_get(result, "regressions");
    const json_t *counts = json_object_get(result, "counts");
    json_int_t removed = json_get_int(counts, "removed", 0);
    g_autofree char *removals = removed ? g_strdup_printf(", %lld removed", removed) : g_strdup("");
    output_line("%s: %lld open, %lld accepted, %lld fixed%s", json_get_text(result, "branch"),
                json_get_int(counts, "open", 0), json_get_int(counts, "accepted", 0),
                json_get_int(counts, "fixed", 0), removals);
    print_regressions(regressions);
    output_truncation(json_array_size(regressions), json_get_int(result, "total", 0),
                      "regressions");
    const json_t *inherited = json_object_get(result, "inherited");
    const char *status = json_get_text_or(invocation->options, "status", "open");
    if (json_array_size(inherited) && (g_str_equal(status, "open") || g_str_equal(status, "all")) &&
        !json_object_get(invocation->options, "search")) {
        output_line("%s", "");
        output_line("From before it left %s: %lld open. Accepting one accepts it there.",
                    json_get_text(json_array_get(inherited, 0), "inherited_from"),
                    json_get_int(result, "inherited_count", 0));
        print_regressions(inherited);
    }
    return EXIT_DONE;
}

const struct command regressions_command = {
    .name = "regressions",
    .summary = "List a branch's regressions: open, accepted or fixed",
    .description =
        "Lists where kernels got worse from one build to the next, newest first. A regression is "
        "fixed as soon as a later build is no worse than before it, and removed while its kernel "
        "is gone. 'ptxtrack accept' takes the ids.\n\n"
        "  ptxtrack regressions --status open\n"
        "  ptxtrack regressions --since 2026-01-01 --severity warn --format csv",
    .options = {project_options, branch_options,
                (const struct option_spec[]){
                    {"status", PARAMETER_LABEL, "STATUS", "Only open, accepted, fixed or removed"},
                    {"search", PARAMETER_TEXT, "WORDS",
                     "Only the kernels whose name or file has these"},
                    {"severity", PARAMETER_LABEL, "LEVEL", "fail (the default), or warn for both"},
                    {"since", PARAMETER_LABEL, "DATE", "Only those introduced from then on"},
                    {"until", PARAMETER_LABEL, "DATE", "Only those introduced up to then"},
                    {"limit", PARAMETER_NUMBER, "N", "At most N (default: 50 as text, else all)"},
                    {0},
                },
                connection_options},
    .formats = "text,json,csv",
    .run = run,
};
