/* One request to ptxtrackd, with retries. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct http_request {
    const char *server;
    const char *token; /* may be NULL */
    const char *method;
    const char *target;       /* the path and query, escaped */
    const char *content_type; /* of the body */
    FILE *body;               /* a seekable file, or NULL */
    FILE *reply;              /* a regular file; emptied, then given the answer's body */
    bool as_post;             /* sent as a POST that names `method` in a header */
    bool repeatable;          /* harmless to send again when it is unknown whether it arrived */
};

/* Succeeds for a 2xx answer, with `reply` flushed and rewound. */
bool http_send(const struct http_request *request, GError **error);
