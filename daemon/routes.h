/* The table of routes: every operation of lib/api, and those that only HTTP has. */
#pragma once
#include "daemon/request.h"

struct route {
    /* The method, path, access and parameters. For a route that only HTTP has, `run` is NULL. */
    const struct operation *operation;
    bool (*handle)(struct request *request, GError **error);
    enum work_queue_kind work_queue;
    bool open;                /* holds no project's data, and needs no access */
    bool asks_for_password;   /* for clients that know only Basic authentication */
    const char *content_type; /* NULL for JSON */
};

/* An array of struct route. */
GArray *routes_new(void);

/* Sets the request's route, and the parameters that its path holds. */
bool routes_match(struct request *request, GError **error);
/* "GET, POST": the methods that the request's path has, or NULL if there are none. */
char *routes_methods(const struct request *request);

/* Whether the operation's path holds the parameter. */
bool path_has_parameter(const struct operation *operation, const char *name);
