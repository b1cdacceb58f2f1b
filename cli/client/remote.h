/* An operation over HTTP. */
#pragma once
#include "lib/api/api.h"

/* Sends facts compressed, with the parameters in their header. `token` may be NULL. Retries as
 * client_call says; an error of the server's keeps its code and message. */
json_t *remote_call(const char *server, const char *token, const struct operation *operation,
                    struct api_request call, GError **error);
