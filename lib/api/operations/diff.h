/* Compares two inputs without a database. */
#pragma once
#include "lib/api/api.h"

/* How messages call each. */
struct diff_labels {
    const char *before;
    const char *after;
    const char *policy;
};

/* Takes finished facts, which it names and may cut down. Of the request it needs the sink, and the
 * other parameters of the `diff` operation. */
json_t *diff_facts(const struct api_request *request, struct facts *before, struct facts *after,
                   struct diff_labels labels, GError **error);
