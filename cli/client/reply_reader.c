#include "cli/client/reply_reader.h"

#include "lib/base/error.h"

#include <string.h>

/* The daemon writes a result with rows as a line that ends by opening their array, a line for each
 * row with the comma at its start, and a line that closes both. */
#define CLOSING "]}"

static json_t *refuse(GError **error)
{
    return fail_null(
        error, ERROR_IO,
        "the server's answer is not the JSON that was expected: is that the URL of a ptxtrackd?");
}

static bool read_rows(FILE *reply, const struct row_sink *sink)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, reply) > 0) {
        if (g_str_has_prefix(line, CLOSING))
            return true;
        g_autoptr(json_t) row = json_loads(line + (*line == ','), 0, NULL);
        if (!row)
            break;
        sink->take(row, sink->data);
    }
    return false;
}

/* NULL unless the first line is a head. */
static json_t *read_head(FILE *reply)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, reply) < 0 || !g_str_has_suffix(line, "[\n"))
        return NULL;
    g_autofree char *closed = g_strconcat(line, CLOSING, NULL);
    return json_loads(closed, 0, NULL);
}

json_t *reply_read(FILE *reply, const struct operation *operation, const struct row_sink *sink,
                   GError **error)
{
    bool streams = sink && operation->rows;
    g_autoptr(json_t) head = streams ? read_head(reply) : NULL;
    if (head) {
        row_sink_feed(sink, head, operation->rows);
        return read_rows(reply, sink) ? g_steal_pointer(&head) : refuse(error);
    }
    rewind(reply);
    g_autoptr(json_t) result = json_loadf(reply, 0, NULL);
    /* A gateway may answer 200 to anything, and an upload that seems to have arrived is lost. */
    if (g_strcmp0(operation->name, "ingest") == 0 && !json_get_text(result, "stored"))
        return refuse(error);
    if (streams && json_object_get(result, operation->rows))
        row_sink_feed(sink, result, operation->rows);
    return result ? g_steal_pointer(&result) : refuse(error);
}
