#include "cli/row_printer.h"

#include <stdio.h>
#include <string.h>

#define JSON_FLAGS (JSON_INDENT(2) | JSON_OUTPUT_FLAGS)

struct row_printer {
    const struct operation *operation;
    struct row_sink sink;
    char **csv_paths; /* NULL for JSON */
    GString *out;
    size_t row_count;
};

static void flush(struct row_printer *printer)
{
    fwrite(printer->out->str, 1, printer->out->len, stdout);
    g_string_truncate(printer->out, 0);
}

static void begin(const json_t *head, void *data)
{
    struct row_printer *printer = data;
    if (printer->csv_paths) {
        table_append_csv(printer->out, NULL, printer->operation->columns);
    } else {
        g_autofree char *text = json_dumps(head, JSON_FLAGS);
        g_string_append_len(printer->out, text, (gssize)(strlen(text) - strlen("\n}")));
        g_string_append_printf(printer->out, ",\n  \"%s\": [", printer->operation->rows);
    }
    flush(printer);
}

/* Jansson writes each line break by itself, and escapes those within strings. */
static int append_indented(const char *piece, size_t length, void *out)
{
    g_string_append_len(out, piece, (gssize)length);
    if (length == 1 && *piece == '\n')
        g_string_append(out, "    ");
    return 0;
}

static void take(const json_t *row, void *data)
{
    struct row_printer *printer = data;
    if (printer->csv_paths) {
        table_append_csv_row(printer->out, row, printer->csv_paths);
    } else {
        g_string_append(printer->out, printer->row_count ? ",\n    " : "\n    ");
        json_dump_callback(row, append_indented, printer->out, JSON_FLAGS);
    }
    printer->row_count++;
    flush(printer);
}

struct row_printer *row_printer_new(const struct operation *operation, const char *format)
{
    struct row_printer *printer = g_new(struct row_printer, 1);
    *printer = (struct row_printer){
        .operation = operation,
        .sink = {take, printer, begin},
        .csv_paths = g_str_equal(format, "csv") ? table_csv_paths(operation->columns) : NULL,
        .out = g_string_new(NULL)};
    return printer;
}

void row_printer_free(struct row_printer *printer)
{
    g_strfreev(printer->csv_paths);
    g_string_free(printer->out, true);
    g_free(printer);
}

const struct row_sink *row_printer_sink(struct row_printer *printer)
{
    return &printer->sink;
}

void row_printer_finish(struct row_printer *printer)
{
    if (!printer->csv_paths)
        fputs(printer->row_count ? "\n  ]\n}\n" : "]\n}\n", stdout);
}
