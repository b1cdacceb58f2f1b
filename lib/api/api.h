/* The operations: parameters in, JSON out. The daemon and the CLI both call them through here. */
#pragma once
#include "lib/api/operation.h"

/* The commit of a log that is checked before its changes are committed. */
#define UNCOMMITTED "(uncommitted)"

/* Ended by NULL. */
const struct operation *const *api_operations(void);
const struct operation *api_find(const char *name);

struct api_options {
    bool create;                /* make the database if it is missing */
    bool derives_in_background; /* a thread finishes what a request leaves half derived */
    bool queue_webhooks;        /* ingest leaves an event in the outbox for new regressions */
};

/* The caller holds the database's lock (lib/api/lock.h). The handle may be shared by threads. */
struct api *api_open(const char *database_path, struct api_options options, GError **error);
void api_close(struct api *api);
typedef struct api api_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(api_t, api_close)

struct store *api_store(struct api *api);
struct table_cache *api_tables(struct api *api);
struct api_options api_get_options(const struct api *api);

/* Refuses unknown, missing and mistyped parameters, then runs the operation. Any value may be given
 * as a string, as a query gives it. */
json_t *api_call(struct api *api, const struct operation *operation, const json_t *params,
                 struct facts *facts, GError **error);

/* The same, with the request's `api`, `params`, `facts`, `file` and `sink` given. A result that has
 * rows goes to the sink, unless that is NULL, and is returned without them. */
json_t *api_stream(const struct operation *operation, struct api_request request, GError **error);

/* For an operation with too many rows to hold. It makes the rest of its result, calls this, and
 * then passes each row to the sink that this returns. */
struct row_sink api_begin_rows(const struct api_request *request, json_t *head);

/* Passes a whole result to a sink, and takes its rows out of it. */
void row_sink_feed(const struct row_sink *sink, json_t *result, const char *rows_key);

/* The access that this call needs: the operation's own, or admin where it replaces a build. */
enum access api_required_access(const struct operation *operation, const json_t *params);
