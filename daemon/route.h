/* What a method and a path lead to. */
#pragma once
#include "daemon/work_queue.h"
#include "lib/api/api.h"

struct request;

struct route {
    /* The method, path, access and parameters. For a route that only HTTP has, `run` is NULL. */
    const struct operation *operation;
    bool (*handle)(struct request *request, GError **error);
    enum work_queue_kind work_queue;
    bool open;                /* holds no project's data, and needs no access */
    bool asks_for_password;   /* for clients that know only Basic authentication */
    const char *content_type; /* NULL for JSON */
};
