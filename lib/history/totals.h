/* The sums over a build's kernels that the overview draws, kept as text in each ledger step. */
#pragma once
#include "lib/verdict/assess.h"

struct totals {
    int64_t kernels;
    int64_t spilling;
    int64_t assessed;
    int64_t occupancy_sum; /* in parts of OCCUPANCY_FULL */
};

/* Reads a step's totals, for one architecture or (NULL) for all. */
struct totals totals_read(const char *encoded, const char *arch);

/* The totals after a change. `encoded` is NULL for a first build. */
char *totals_update(const char *encoded, struct assessor *assessor, const struct facts *removed,
                    const struct facts *added);
