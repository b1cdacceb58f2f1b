/* The operations: parameters in, JSON out. The daemon and the CLI both call them through here. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/report/table.h"

/* The commit of a log that is checked before its changes are committed. */
#define UNCOMMITTED "(uncommitted)"

enum access {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ADMIN,
};

enum body {
    BODY_NONE,
    BODY_JSON,  /* an object of parameters */
    BODY_FACTS, /* a log or facts file; the header's "params" member adds parameters */
    BODY_FILE,  /* any bytes, which the operation reads itself */
};

enum parameter_type {
    PARAMETER_TEXT,
    PARAMETER_LABEL,  /* short, not empty, without control characters */
    PARAMETER_NUMBER, /* a whole number from 0 to INT32_MAX */
    PARAMETER_FLAG,
    PARAMETER_LIST, /* of texts; a query repeats it */
};

struct parameter {
    const char *name; /* NULL ends a list */
    enum parameter_type type;
    const char *description;
    bool required;
};

/* The transaction that api_call opens around an operation, and commits if it succeeds. */
enum transaction {
    TRANSACTION_NONE,
    TRANSACTION_READ,
    TRANSACTION_WRITE,
};

/* Takes the rows of a result one by one, so that they are never all in memory. */
struct row_sink {
    void (*take)(const json_t *row, void *data);
    void *data;
    void (*begin)(const json_t *head, void *data); /* gets the rest of the result first */
};

struct api;

struct api_request {
    const struct operation *operation;
    struct api *api;
    struct session *session;  /* NULL for TRANSACTION_NONE */
    const json_t *params;     /* checked against the operation's list, and of the listed types */
    struct facts *facts;      /* for BODY_FACTS: after input_finish. The operation may change it. */
    const char *only_project; /* if set, the caller may know of no other */
    const char *author;       /* the name of the caller's token, or NULL */
    int file;                 /* for BODY_FILE: open, and at its start */
    const struct row_sink *sink; /* or NULL */
};

struct operation {
    const char *name;   /* "ingest" */
    const char *method; /* "POST" */
    const char *path;   /* "/api/v1/projects/{project}/builds": each {name} is a parameter */
    const char *summary;
    enum access access;
    enum body body;
    bool stateless; /* needs no database, and `api` may be NULL */
    enum transaction transaction;
    const struct parameter *parameters;
    json_t *(*run)(const struct api_request *request, GError **error);
    /* Where the result holds a table: the member with its rows, and its columns for CSV. */
    const char *rows;
    const struct column *columns;
    const struct column
        *group_columns; /* of the member "groups", which the parameter "group" asks for */
};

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

/* NULL if the operation takes no such parameter. */
const struct parameter *api_find_parameter(const struct operation *operation, const char *name);

/* The access that this call needs: the operation's own, or admin where it replaces a build. */
enum access api_required_access(const struct operation *operation, const json_t *params);
