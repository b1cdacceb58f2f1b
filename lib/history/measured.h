/* A kernel's measured time through a branch's profiles. */
#pragma once
#include "lib/history/lineage.h"

struct measured_time {
    int position;
    double microseconds;     /* of one launch */
    double ratio, low, high; /* to the build that it was measured against; 0 if there is none */
};

/* The times of the kernel whose last run is `end`, oldest first, in the profiles that compare with
 * its newest. Each is scaled to the newest one's mix of launch shapes. */
GArray *measured_times(struct lineage *lineage, const struct run *end);

/* The kernel's launches in the newest profile that has it, and that profile's commit. NULL if none
 * does. Both live as long as the lineage. */
const struct kernel_runs *measured_launches(struct lineage *lineage, const struct run *end,
                                            const char **commit);
