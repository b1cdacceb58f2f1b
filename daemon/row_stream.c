#include "daemon/row_stream.h"

#include "daemon/reply.h"
#include "daemon/routes.h"
#include "daemon/scratch.h"

#include <unistd.h>

/* An ordinary page stays in memory, and so still works when the disk is full. */
#define IN_MEMORY_BYTES (8 * 1024 * 1024)

struct row_stream {
    struct row_sink sink;
    struct request *request;
    const struct operation *operation;
    GString *text;
    int fd; /* holds what came before `text`; -1 if nothing did */
    size_t row_count;
    GError *failure;
    char **csv_paths;
};

static void spill(struct row_stream *stream)
{
    if (stream->fd < 0 && !stream->failure)
        stream->fd = scratch_open(stream->request->service->settings->database, &stream->failure);
    if (!stream->failure)
        scratch_write(stream->fd, stream->text->str, stream->text->len, &stream->failure);
    g_string_truncate(stream->text, 0);
}

static void take_row(const json_t *row, void *data)
{
    struct row_stream *stream = data;
    if (stream->request->wants_csv)
        table_append_csv_row(stream->text, row, stream->csv_paths);
    else
        json_append(g_string_append(stream->text, stream->row_count++ ? "," : ""), row);
    if (stream->text->len > IN_MEMORY_BYTES)
        spill(stream);
}

struct row_stream *row_stream_new(struct request *request)
{
    struct row_stream *stream = g_new(struct row_stream, 1);
    *stream = (struct row_stream){
        {take_row, stream}, request, request->route->operation, g_string_new(NULL), -1};
    if (request->wants_csv) {
        stream->csv_paths = table_csv_paths(stream->operation->columns);
        table_append_csv(stream->text, NULL, stream->operation->columns);
    } else {
        g_string_printf(stream->text, "{\"%s\":[", stream->operation->rows);
    }
    return stream;
}

void row_stream_free(struct row_stream *stream)
{
    if (stream->text)
        g_string_free(stream->text, true);
    if (stream->fd >= 0)
        close(stream->fd);
    g_strfreev(stream->csv_paths);
    g_clear_error(&stream->failure);
    g_free(stream);
}

const struct row_sink *row_stream_sink(struct row_stream *stream)
{
    return &stream->sink;
}

static void close_document(GString *text, const json_t *other_members)
{
    g_string_append_c(text, ']');
    size_t brace = text->len;
    json_append(text, other_members);
    if (json_object_size(other_members))
        text->str[brace] = ',';
    else
        g_string_erase(text, (gssize)brace, 1);
    g_string_append_c(text, '\n');
}

bool row_stream_reply(struct row_stream *stream, json_t *result, GError **error)
{
    struct request *request = stream->request;
    const json_t *rows = json_object_get(result, stream->operation->rows);
    for (size_t i = 0; i < json_array_size(rows); i++)
        take_row(json_array_get(rows, i), stream);
    json_object_del(result, stream->operation->rows);
    if (!request->wants_csv)
        close_document(stream->text, result);
    if (stream->fd >= 0)
        spill(stream);
    if (stream->failure) {
        g_propagate_error(error, g_steal_pointer(&stream->failure));
        return false;
    }
    const char *type = request->wants_csv ? "text/csv; charset=utf-8" : "application/json";
    if (stream->fd >= 0)
        reply_file(request, type, g_steal_fd(&stream->fd));
    else
        reply_text(request, type, g_steal_pointer(&stream->text));
    if (request->wants_csv)
        reply_as_download(request, stream->operation->name, "csv");
    return true;
}
