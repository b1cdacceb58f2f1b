/* What an operation is, and what it is called with. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/report/table.h"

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

/* NULL if the operation takes no such parameter. */
const struct parameter *api_find_parameter(const struct operation *operation, const char *name);
