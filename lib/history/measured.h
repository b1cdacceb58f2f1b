/* A kernel's measured time through a branch's profiles. */
#pragma once
#include "lib/history/lineage.h"

struct measured_time {
    int position;
    double microseconds; /* of one launch */
};

/* The times of the kernel whose last run is `end`, oldest first, in the profiles that compare with
 * its newest. Each is scaled to the newest one's mix of launch shapes. */
GArray *measured_times(struct lineage *lineage, const struct run *end);
