#include "cli/client/verdict_output.h"

#include "cli/client/next_steps.h"
#include "cli/client/sarif_output.h"
#include "cli/output.h"
#include "cli/row_printer.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

#include <stdio.h>

/* More changes than a text or Markdown report has room for, and as many as GitHub takes. */
#define CHANGES_FOR_READING 1000
#define CHANGES_FOR_SARIF 5000

const struct option_spec verdict_options[] = {
    {"all", PARAMETER_FLAG, NULL, "List every change, not only the worst"},
    {0},
};

struct format;

struct verdict_printer {
    struct row_sink sink;
    const struct format *format;
    const struct invocation *invocation;
    bool all;
    json_t *extras;
    json_t *comparison;
    GString *out;
    struct row_printer *rows;
    struct text_report *text;
    struct junit_report *junit;
    struct next_steps *next_steps; /* for the formats that people read */
    GError *failure;
};

struct format {
    const char *name;
    void (*begin)(struct verdict_printer *printer);
    void (*add)(struct verdict_printer *printer, const json_t *change);
    void (*end)(struct verdict_printer *printer);
    int limit; /* 0 for all changes */
    bool is_for_people;
};

static void begin_text(struct verdict_printer *printer)
{
    struct text_style style = {printer->all, output_has_colour()};
    printer->text = text_report_begin(printer->out, printer->comparison, style);
}

static void add_text(struct verdict_printer *printer, const json_t *change)
{
    text_report_add(printer->text, change);
}

static void end_text(struct verdict_printer *printer)
{
    text_report_end(g_steal_pointer(&printer->text));
}

static void begin_junit(struct verdict_printer *printer)
{
    printer->junit = junit_report_begin(printer->out, printer->comparison);
}

static void add_junit(struct verdict_printer *printer, const json_t *change)
{
    junit_report_add(printer->junit, change);
}

static void end_junit(struct verdict_printer *printer)
{
    junit_report_end(g_steal_pointer(&printer->junit));
}

static void begin_rows(struct verdict_printer *printer)
{
    printer->rows = row_printer_new(api_find("diff"), printer->format->name);
    const struct row_sink *sink = row_printer_sink(printer->rows);
    sink->begin(printer->comparison, sink->data);
}

static void add_row(struct verdict_printer *printer, const json_t *change)
{
    const struct row_sink *sink = row_printer_sink(printer->rows);
    sink->take(change, sink->data);
}

static void end_json(struct verdict_printer *printer)
{
    row_printer_finish(printer->rows);
}

/* A table of changes has no row for the findings on the build. */
static void end_csv(struct verdict_printer *printer)
{
    const json_t *findings = json_object_get(printer->comparison, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        output_message("%s: %s", text_of(json_array_get(findings, i), "severity"),
                       text_of(json_array_get(findings, i), "message"));
}

static void begin_collecting(struct verdict_printer *printer)
{
    json_put(printer->comparison, "changes", json_array());
}

static void collect(struct verdict_printer *printer, const json_t *change)
{
    json_array_append(json_object_get(printer->comparison, "changes"), (json_t *)change);
}

/* SARIF tells nothing of the two records but the lines, and they are most of a change's memory. */
static void collect_without_records(struct verdict_printer *printer, const json_t *change)
{
    g_autoptr(json_t) slim = json_copy((json_t *)change);
    json_t *lines = json_object_get(json_object_get(change, "after"), "lines");
    if (lines)
        json_object_set(slim, "lines", lines);
    json_object_del(slim, "before");
    json_object_del(slim, "after");
    collect(printer, slim);
}

static void end_markdown(struct verdict_printer *printer)
{
    verdict_append_markdown(printer->out, printer->comparison);
}

static void end_sarif(struct verdict_printer *printer)
{
    sarif_print(printer->invocation, printer->comparison, &printer->failure);
}

static const struct format formats[] = {
    {"text", begin_text, add_text, end_text, CHANGES_FOR_READING, true},
    {"json", begin_rows, add_row, end_json},
    {"markdown", begin_collecting, collect, end_markdown, CHANGES_FOR_READING, true},
    {"csv", begin_rows, add_row, end_csv},
    {"junit", begin_junit, add_junit, end_junit},
    {"sarif", begin_collecting, collect_without_records, end_sarif, CHANGES_FOR_SARIF},
};

static void flush(struct verdict_printer *printer)
{
    fputs(printer->out->str, stdout);
    g_string_truncate(printer->out, 0);
}

static void begin(const json_t *head, void *data)
{
    struct verdict_printer *printer = data;
    printer->comparison = json_copy((json_t *)head);
    json_object_update(printer->comparison, printer->extras);
    printer->format->begin(printer);
    flush(printer);
}

static void take(const json_t *change, void *data)
{
    struct verdict_printer *printer = data;
    if (printer->next_steps)
        next_steps_take(printer->next_steps, printer->comparison, change);
    printer->format->add(printer, change);
    flush(printer);
}

struct verdict_printer *verdict_printer_new(const struct invocation *invocation, json_t *extras)
{
    struct verdict_printer *printer = g_new(struct verdict_printer, 1);
    *printer = (struct verdict_printer){{take, printer, begin},
                                        formats,
                                        invocation,
                                        json_get_bool(invocation->options, "all"),
                                        json_incref(extras),
                                        .out = g_string_new(NULL)};
    while (!g_str_equal(printer->format->name, invocation->format))
        printer->format++;
    if (printer->format->is_for_people)
        printer->next_steps = next_steps_new(invocation);
    return printer;
}

void verdict_printer_free(struct verdict_printer *printer)
{
    g_clear_pointer(&printer->text, text_report_end);
    g_clear_pointer(&printer->junit, junit_report_end);
    g_clear_pointer(&printer->next_steps, next_steps_free);
    g_clear_error(&printer->failure);
    g_clear_pointer(&printer->rows, row_printer_free);
    g_string_free(printer->out, true);
    json_decref(printer->comparison);
    json_decref(printer->extras);
    g_free(printer);
}

void verdict_printer_set_limit(const struct verdict_printer *printer, json_t *params)
{
    if (printer->format->limit && !(printer->all && printer->format->begin == begin_text))
        json_put_int(params, "limit", printer->format->limit);
}

const struct row_sink *verdict_printer_sink(struct verdict_printer *printer)
{
    return &printer->sink;
}

int verdict_printer_finish(struct verdict_printer *printer)
{
    if (!printer->comparison) {
        output_message("the answer holds no verdict: is that the URL of a ptxtrackd?");
        return EXIT_ERROR;
    }
    printer->format->end(printer);
    flush(printer);
    if (printer->failure) {
        output_message("%s", printer->failure->message);
        return EXIT_ERROR;
    }
    output_notes(json_object_get(printer->comparison, "notes"));
    const char *verdict = text_of(printer->comparison, "verdict");
    if (g_str_equal(verdict, "pass") || g_str_equal(verdict, "warn"))
        return EXIT_DONE;
    return g_str_equal(verdict, "fail") ? EXIT_VERDICT_FAIL : EXIT_ERROR;
}

int verdict_print(const struct invocation *invocation, json_t *comparison)
{
    g_autoptr(verdict_printer_t) printer = verdict_printer_new(invocation, NULL);
    row_sink_feed(&printer->sink, comparison, "changes");
    return verdict_printer_finish(printer);
}
