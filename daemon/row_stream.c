#include "daemon/row_stream.h"

#include "daemon/reply.h"
#include "daemon/routes.h"
#include "daemon/scratch.h"
#include "lib/base/disk.h"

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
    bool has_begun;
};

static void spill(struct row_stream *stream)
{
    if (stream->fd < 0 && !stream->failure)
        stream->fd = scratch_open(stream->request->service->settings->database, &stream->failure);
    if (!stream->failure)
        disk_write_all(stream->fd, stream->text->str, stream->text->len, "the answer on the server",
                       &stream->failure);
    g_string_truncate(stream->text, 0);
}

static void take_row(const json_t *row, void *data)
{
    struct row_stream *stream = data;
    if (stream->csv_paths)
        table_append_csv_row(stream->text, row, stream->csv_paths);
    else if (!stream->request->wants_csv)
        json_append(g_string_append(stream->text, stream->row_count++ ? "\n," : "\n"), row);
    if (stream->text->len > IN_MEMORY_BYTES)
        spill(stream);
}

/* The head and each row have a line of their own, so that a client can read them one by one. */
static void begin_rows(const json_t *head, void *data)
{
    struct row_stream *stream = data;
    stream->has_begun = true;
    const char *grouping = json_get_text_or(stream->request->params, "group", "none");
    if (stream->request->wants_csv && stream->operation->group_columns &&
        !g_str_equal(grouping, "none")) {
        table_append_csv(stream->text, json_object_get(head, "groups"),
                         stream->operation->group_columns);
        return;
    }
    if (stream->request->wants_csv) {
        stream->csv_paths = table_csv_paths(stream->operation->columns);
        table_append_csv(stream->text, NULL, stream->operation->columns);
        return;
    }
    json_append(stream->text, head);
    g_string_truncate(stream->text, stream->text->len - strlen("}"));
    g_string_append_printf(stream->text, "%s\"%s\":[", json_object_size(head) ? "," : "",
                           stream->operation->rows);
}

struct row_stream *row_stream_new(struct request *request)
{
    struct row_stream *stream = g_new(struct row_stream, 1);
    *stream = (struct row_stream){
        {take_row, stream, begin_rows}, request, request->route->operation, g_string_new(NULL), -1};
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

bool row_stream_reply(struct row_stream *stream, const json_t *result, GError **error)
{
    struct request *request = stream->request;
    if (!stream->has_begun && !request->wants_csv)
        return reply_json(request, MHD_HTTP_OK, result);
    if (!stream->has_begun)
        begin_rows(result, stream);
    if (!request->wants_csv)
        g_string_append(stream->text, "\n]}\n");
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
