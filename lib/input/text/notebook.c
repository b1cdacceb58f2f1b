#include "lib/input/text/notebook.h"

#include "lib/base/error.h"
#include "lib/base/json.h"

bool notebook_starts(struct span text)
{
    while (!span_empty(text) && g_ascii_isspace(*text.at))
        text.at++;
    return span_starts(text, "{") &&
           (span_find(text, "\"cells\":") || span_find(text, "\"nbformat\":"));
}

/* The format stores text as one string or as a list of its lines. */
static void append_text(GString *printed, const json_t *text)
{
    if (json_is_string(text))
        g_string_append_len(printed, json_string_value(text), json_string_length(text));
    for (size_t i = 0; i < json_array_size(text); i++)
        if (json_is_string(json_array_get(text, i)))
            append_text(printed, json_array_get(text, i));
}

/* A stream's outputs may break within a line, so nothing is put between them. */
static void append_output(GString *printed, const json_t *output)
{
    append_text(printed, json_object_get(output, "text"));
    const json_t *shown = json_object_get(json_object_get(output, "data"), "text/plain");
    const json_t *raised = json_object_get(output, "evalue");
    if (!shown && !raised)
        return;
    g_string_append_c(printed, '\n');
    append_text(printed, shown ? shown : raised);
    g_string_append_c(printed, '\n');
}

bool notebook_read(struct span notebook, span_sink *sink, void *context, GError **error)
{
    json_error_t reason;
    g_autoptr(json_t) document = json_loadb(notebook.at, span_length(notebook),
                                            JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &reason);
    if (!document)
        return fail(error, ERROR_INVALID, "the notebook is damaged or cut short: line %d: %s",
                    reason.line, reason.text);
    const json_t *cells = json_object_get(document, "cells");
    g_autoptr(GString) printed = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *outputs = json_object_get(json_array_get(cells, i), "outputs");
        for (size_t j = 0; j < json_array_size(outputs); j++)
            append_output(printed, json_array_get(outputs, j));
        g_string_append_c(printed, '\n');
    }
    return sink(context, span_of_string(printed), error);
}

bool notebook_check_size(int64_t bytes, GError **error)
{
    return bytes <= NOTEBOOK_BYTES_MAX ||
           fail(error, ERROR_TOO_LARGE, "the notebook is over %d MB: save the build's output alone",
                NOTEBOOK_BYTES_MAX >> 20);
}
