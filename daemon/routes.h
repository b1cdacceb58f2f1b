/* The table of routes: every operation of lib/api, and those that only HTTP has. */
#pragma once
#include "daemon/request.h"
#include "daemon/route.h"

/* An array of struct route. */
GArray *routes_new(void);

/* Sets the request's route, and the parameters that its path holds. */
bool routes_match(struct request *request, GError **error);
/* "GET, POST": the methods that the request's path has, or NULL if there are none. */
char *routes_methods(const struct request *request);

/* Whether the operation's path holds the parameter. */
bool path_has_parameter(const struct operation *operation, const char *name);
