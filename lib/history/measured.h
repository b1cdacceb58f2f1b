/* The profiles of a timeline's builds, and a kernel's measured time in them. */
#pragma once
#include "lib/history/lineage.h"

/* The own profile of the build at this position, or NULL. The lineage keeps it. */
const struct profile *lineage_profile(struct lineage *lineage, int position);

struct measured_time {
    int position;
    double microseconds; /* of one launch */
};

/* The times of the kernel whose last run is `end`, oldest first, in the profiles that compare with
 * its newest. Each is scaled to the newest one's mix of launch shapes. */
GArray *measured_times(struct lineage *lineage, const struct run *end);
