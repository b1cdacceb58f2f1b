/* A profile is evidence of certain code on a certain GPU. These say where it is none. */
#pragma once
#include "lib/verdict/kernel_rules.h"

/* Whether the profiled GPU runs this code. Time does not belong to the kernel's other records. */
bool profile_ran(const struct profile *profile, const struct record *record);

/* Whether a recorded launch is of another architecture's code, and beyond this one's GPUs. */
bool launch_is_foreign(const struct kernel_check *check, const struct launch *launch);

/* Why the assessor's profile may soften no finding on this kernel, or NULL if it may. */
const char *profile_doubt(const struct kernel_check *check);
