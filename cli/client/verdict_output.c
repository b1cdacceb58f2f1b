#include "cli/client/verdict_output.h"

#include "cli/client/next_steps.h"
#include "cli/client/ownership.h"
#include "cli/client/sarif_output.h"
#include "cli/output.h"
#include "cli/row_printer.h"
#include "lib/base/hash.h"
#include "lib/report/verdict.h"

#include <stdio.h>

/* More changes than a text or Markdown report has room for, and as many as GitHub takes. */
#define CHANGES_FOR_READING 1000
#define CHANGES_FOR_SARIF 5000

const struct option_spec verdict_options[] = {
    {"all", PARAMETER_FLAG, NULL, "List every change, not only the worst"},
    {"summary", PARAMETER_FLAG, NULL,
     "Sum up by architecture and template, however few the changes"},
    {0},
};

struct format;

struct verdict_printer {
    struct row_sink sink;
    const struct format *format;
    const struct invocation *invocation;
    bool all;
    json_t *extras;
    const char *path; /* and the kernels in it, where they may be someone else's */
    const struct facts *kernels;
    struct verdict_view *view;
    GPtrArray *changes;    /* struct change_view, for the formats that need them all at once */
    GHashTable *listed;    /* the lines of a list so far */
    size_t unplaced_count; /* kernels that a list of sources has no file for */
    GString *out;
    struct row_printer *rows;
    struct text_report *text;
    struct junit_report *junit;
    struct next_steps *next_steps; /* for the formats that people read */
    GError *failure;
};

/* Any function may be NULL. A format without `add` prints the rows as they are, or collects them
 * up to its limit. */
struct format {
    const char *name;
    void (*begin)(struct verdict_printer *printer);
    void (*add)(struct verdict_printer *printer, const struct change_view *change);
    void (*end)(struct verdict_printer *printer);
    int limit; /* 0 for all changes */
    bool is_for_people;
    bool lists_unknown_code;
};

static void begin_text(struct verdict_printer *printer)
{
    struct text_style style = {printer->all, output_has_colour()};
    printer->text = text_report_begin(printer->out, printer->view, style);
}

static void add_text(struct verdict_printer *printer, const struct change_view *change)
{
    text_report_add(printer->text, change);
}

static void end_text(struct verdict_printer *printer)
{
    text_report_end(g_steal_pointer(&printer->text));
}

static void begin_junit(struct verdict_printer *printer)
{
    printer->junit = junit_report_begin(printer->out, printer->view);
}

static void add_junit(struct verdict_printer *printer, const struct change_view *change)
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
    sink->begin(printer->view->json, sink->data);
}

static void end_json(struct verdict_printer *printer)
{
    row_printer_finish(printer->rows);
}

/* A table or list of changes has no row for the findings on the build. */
static void tell_build_findings(struct verdict_printer *printer)
{
    const GArray *findings = printer->view->findings;
    for (size_t i = 0; i < findings->len; i++)
        output_message("%s: %s", verdict_name(finding_view_at(findings, i)->severity),
                       finding_view_at(findings, i)->message);
}

static bool may_have_new_code(const struct change_view *change)
{
    return !change->is_function && change->status <= STATUS_ADDED &&
           (change->code != CODE_SAME || change->is_doubtful);
}

static void list_once(struct verdict_printer *printer, const char *line)
{
    if (g_hash_table_add(printer->listed, g_strdup(line)))
        output_line("%s", line);
}

static void add_kernel(struct verdict_printer *printer, const struct change_view *change)
{
    if (may_have_new_code(change))
        list_once(printer, change->name);
}

static void add_source(struct verdict_printer *printer, const struct change_view *change)
{
    const char *source = *change->source ? change->source : change->lines.own.file;
    if (may_have_new_code(change) && *source)
        list_once(printer, source);
    else
        printer->unplaced_count += may_have_new_code(change);
}

/* A list that lacks a file would have a pipeline skip its benchmarks. */
static void end_sources(struct verdict_printer *printer)
{
    tell_build_findings(printer);
    if (printer->unplaced_count)
        output_message("the list is incomplete: the input names no source file for %zu of the "
                       "kernels. Compile with -lineinfo, or use --format kernels",
                       printer->unplaced_count);
}

static void end_markdown(struct verdict_printer *printer)
{
    verdict_append_markdown(printer->out, printer->view, printer->changes);
}

static void end_sarif(struct verdict_printer *printer)
{
    sarif_print(printer->invocation, printer->view, printer->changes, &printer->failure);
}

static const struct format formats[] = {
    {"text", begin_text, add_text, end_text, CHANGES_FOR_READING, .is_for_people = true},
    {"json", begin_rows, NULL, end_json},
    {"markdown", NULL, NULL, end_markdown, CHANGES_FOR_READING, .is_for_people = true},
    {"csv", begin_rows, NULL, tell_build_findings},
    {"junit", begin_junit, add_junit, end_junit},
    {"sarif", NULL, NULL, end_sarif, CHANGES_FOR_SARIF},
    {"kernels", NULL, add_kernel, tell_build_findings, .lists_unknown_code = true},
    {"sources", NULL, add_source, end_sources, .lists_unknown_code = true},
};

static void flush(struct verdict_printer *printer)
{
    fputs(printer->out->str, stdout);
    g_string_truncate(printer->out, 0);
}

static void begin(const json_t *head, void *data)
{
    struct verdict_printer *printer = data;
    g_autoptr(json_t) comparison = json_copy((json_t *)head);
    json_object_update(comparison, printer->extras);
    struct verdict_view *view = printer->view = verdict_view_new(comparison);
    view->is_foreign = printer->next_steps && printer->kernels && view->verdict != VERDICT_PASS &&
                       kernels_are_foreign(printer->path, printer->kernels);
    if (view->is_foreign)
        g_ptr_array_set_size(view->waivers, 0);
    if (printer->format->begin)
        printer->format->begin(printer);
    flush(printer);
}

static void take(const json_t *row, void *data)
{
    struct verdict_printer *printer = data;
    if (printer->rows) {
        const struct row_sink *sink = row_printer_sink(printer->rows);
        sink->take(row, sink->data);
        return;
    }
    if (printer->next_steps)
        next_steps_link(printer->next_steps, row);
    g_autoptr(change_view_t) change = change_view_new(row);
    if (printer->next_steps)
        next_steps_take(printer->next_steps, printer->view, change);
    if (printer->format->add)
        printer->format->add(printer, change);
    else
        g_ptr_array_add(printer->changes, g_steal_pointer(&change));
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
                                        .changes = change_views_new(),
                                        .listed = hash_table_of_text(g_free, NULL),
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
    g_clear_pointer(&printer->view, verdict_view_free);
    g_ptr_array_unref(printer->changes);
    g_hash_table_unref(printer->listed);
    json_decref(printer->extras);
    g_free(printer);
}

void verdict_printer_set_limit(const struct verdict_printer *printer, json_t *params)
{
    if (printer->format->limit && !(printer->all && printer->format->begin == begin_text))
        json_put_int(params, "limit", printer->format->limit);
    if (printer->format->lists_unknown_code)
        json_put_bool(params, "unknown_code", true);
}

void verdict_printer_ask_owner(struct verdict_printer *printer, const char *path,
                               const struct facts *facts)
{
    printer->path = path;
    printer->kernels = facts;
}

const struct row_sink *verdict_printer_sink(struct verdict_printer *printer)
{
    return &printer->sink;
}

int verdict_printer_finish(struct verdict_printer *printer)
{
    if (!printer->view || !printer->view->has_verdict) {
        output_message("the answer holds no verdict: is that the URL of a ptxtrackd?");
        return EXIT_ERROR;
    }
    printer->format->end(printer);
    flush(printer);
    if (printer->failure) {
        output_message("%s", printer->failure->message);
        return EXIT_ERROR;
    }
    for (size_t i = 0; i < printer->view->notes->len; i++)
        output_message("%s", (const char *)printer->view->notes->pdata[i]);
    return printer->view->verdict == VERDICT_FAIL ? EXIT_VERDICT_FAIL : EXIT_DONE;
}
