/* One HTTP request, from its headers to its reply. */
#pragma once
#include "daemon/listener.h"
#include "daemon/service.h"

#include <microhttpd.h>

/* What the sender may do. */
struct caller {
    bool allowed; /* anything at all: if so, up to `access` */
    enum access access;
    char *project;    /* the only one it may touch; NULL for all */
    char *token_name; /* NULL without a token */
};

struct request {
    struct service *service;
    const struct listener *listener;
    struct MHD_Connection *connection;
    const char *method; /* that of the route: GET for HEAD, and after an override */
    char *path;         /* still escaped */
    char *summary;      /* the peer, method and path, for the log */
    bool is_http_1_0;
    gint64 start_microseconds;

    const struct route *route; /* NULL if none matches */
    struct caller caller;
    struct work_queue *work_queue; /* where it holds a place */
    json_t *params;
    bool wants_csv;

    GString *json_body; /* NULL unless the route takes one */
    int spool_fd;       /* a log or facts file; -1 unless the route takes one */
    int64_t received_bytes;
    gssize unplaced_bytes; /* its share of the service's */

    GError *error; /* once set, it is the reply */
    struct MHD_Response *response;
    unsigned status;
    uint64_t reply_bytes;
};

struct request *request_new(struct service *service, const struct listener *listener,
                            struct MHD_Connection *connection, const char *method,
                            const char *path);
void request_free(struct request *request);

/* NULL if it was not sent. */
const char *request_header(const struct request *request, const char *name);
/* Where the sender finds the dashboard, without a trailing slash. */
char *request_base_url(const struct request *request);

/* Adds the query to the parameters that the path gave. */
bool request_read_query(struct request *request, GError **error);
/* Adds the members of an object, except those that the path or query gave. */
bool request_add_params(struct request *request, json_t *params, GError **error);

/* Refuses a body from its headers, or prepares to take it. */
bool request_begin_body(struct request *request, GError **error);
bool request_add_body(struct request *request, const char *bytes, size_t length, GError **error);
bool request_end_body(struct request *request, GError **error);
/* Gives up the spool and the place in the work queue. */
void request_release(struct request *request);

/* Undoes percent-encoding, and requires UTF-8. */
json_t *request_decode(const char *escaped, GError **error);
