/* Reads a server's answer. */
#pragma once
#include "lib/api/api.h"

#include <stdio.h>

/* As api_stream: with a sink, a result that has rows goes there, and is returned without them. */
json_t *reply_read(FILE *reply, const struct operation *operation, const struct row_sink *sink,
                   GError **error);
