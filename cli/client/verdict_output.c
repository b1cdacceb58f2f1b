#include "cli/client/verdict_output.h"

#include "cli/output.h"
#include "lib/report/changes_csv.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

#include <stdio.h>

const struct option_spec verdict_options[] = {
    {"all", PARAMETER_FLAG, NULL, "List every change, not only the worst"},
    {0},
};

/* A table of changes has no row for these. */
static void print_build_findings(const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        output_message("%s: %s", text_of(json_array_get(findings, i), "severity"),
                       text_of(json_array_get(findings, i), "message"));
}

int verdict_print(const struct invocation *invocation, const json_t *comparison)
{
    const char *format = invocation->format;
    g_autoptr(GString) text = g_string_new(NULL);
    if (g_str_equal(format, "markdown")) {
        verdict_append_markdown(text, comparison);
    } else if (g_str_equal(format, "junit")) {
        verdict_append_junit(text, comparison);
    } else if (g_str_equal(format, "sarif")) {
        g_autoptr(json_t) sarif = verdict_sarif(comparison);
        json_dumpf(sarif, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (g_str_equal(format, "csv")) {
        output_csv(json_object_get(comparison, "changes"), change_columns);
        print_build_findings(json_object_get(comparison, "findings"));
    } else if (!output_data(invocation, NULL, comparison)) {
        struct text_style style = {json_get_bool(invocation->options, "all"), output_has_colour()};
        verdict_append_text(text, comparison, style);
    }
    fputs(text->str, stdout);
    output_notes(json_object_get(comparison, "notes"));

    const char *verdict = text_of(comparison, "verdict");
    if (g_str_equal(verdict, "pass") || g_str_equal(verdict, "warn"))
        return EXIT_DONE;
    return g_str_equal(verdict, "fail") ? EXIT_VERDICT_FAIL : EXIT_ERROR;
}
