/* Makes an upload a build, or part of one. */
#pragma once
#include "lib/api/api.h"
#include "lib/policy/policy.h"
#include "lib/store/uploads.h"

struct ingest {
    const struct api_request *request;
    struct session *session;
    struct facts *facts;
    const struct policy *policy;
    struct upload upload;
    struct build build;         /* as it is to be stored */
    const struct build *stored; /* of the same commit and variant, or NULL */
    bool replace;
    bool reordered; /* stored builds may now be in another order */
};

/* Stores it and gives it its place in the order. Returns what became of it: "new", "same", "shard"
 * or "replaced". */
const char *ingest_store(struct ingest *ingest, GError **error);
