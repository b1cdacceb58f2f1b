/* Which kernel of the old command is which of the new, and which of all that they loaded are worth
 * judging. */
#pragma once
#include "cli/measure/side.h"
#include "lib/match/match.h"

struct kernel_pairs {
    /* Of struct match: both were launched, and neither is in another pair. One without a tier is
     * paired by its place in the run. */
    GArray *timed;
    /* The old and the new kernels that were launched, their counterparts, and those that changed.
     * A library loads many others beside each one that it uses. */
    struct facts *judged[2];
};

/* Needs a timed run of each side, and names their kernels. */
struct kernel_pairs *kernel_pairs_find(const struct side sides[2], const struct policy *policy,
                                       GError **error);
void kernel_pairs_free(struct kernel_pairs *pairs);
