/* A profile's table of runs by kernel. For lib/profile only.
 *
 * Runs are filed under a kernel's key, which all its architectures share. Where different kernels
 * have one key, as a JIT kernel's configurations do, each has a place of its own. */
#pragma once
#include "lib/profile/profile.h"

/* The place of this record alone, or NULL if nothing tells it from its namesakes. Free it. */
char *runs_own_place(const struct record *kernel);

/* What has been found for one place. */
struct gathered_runs {
    GArray *launches; /* struct launch */
    GArray *codes;    /* struct timed_code */
    const struct timing *timing;
};

/* Files a copy, and sorts the launches. NULL marks the place unsure. */
void runs_put(struct profile *profile, const char *place, const struct gathered_runs *gathered);
