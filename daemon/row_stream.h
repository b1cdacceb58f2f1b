/* A reply whose rows are written out as the operation makes them. As JSON objects, the rows of a
 * large build would take over a gigabyte. */
#pragma once
#include "daemon/request.h"

struct row_stream;

/* For CSV or JSON, as the request wants. */
struct row_stream *row_stream_new(struct request *request);
void row_stream_free(struct row_stream *stream);
typedef struct row_stream row_stream_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(row_stream_t, row_stream_free)

const struct row_sink *row_stream_sink(struct row_stream *stream);

/* Adds the rows that are still in `result`, then its other members, and replies. */
bool row_stream_reply(struct row_stream *stream, const json_t *result, GError **error);
