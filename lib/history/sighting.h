/* A kernel that a baseline lacks may only have been missing from it: its file was a cache hit, or
 * the log was cut short. When it returns, it is judged against its last sighting. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/timeline.h"

struct sighting_request {
    struct session *session;
    const struct build *baseline;
    const struct timeline *timeline; /* one that has the baseline, if at hand */
    const struct policy *policy;
    struct facts *before; /* at least the records that differ */
    const struct facts *after;
};

/* Adds to `before` the last sighting of each kernel that has returned, and of the device functions
 * and diagnostics that went and came back with them. Returns the ids of those records, ascending.
 * If there are any, `*note` gets a sentence that says so. */
GArray *sightings_add(const struct sighting_request *request, char **note);
