/* Kernels through a branch's builds, as the API shows them. */
#pragma once
#include "lib/history/lineage.h"

/* Its builds, oldest first. */
json_t *timeline_json(const struct timeline *timeline);

/* The kernel whose last run is `end`. `builds` is the timeline's JSON. A compact series has one
 * point for each run, and not for each build. */
json_t *series_json(struct lineage *lineage, const struct run *end, const json_t *builds,
                    bool compact);
