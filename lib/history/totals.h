/* The sums over a build's kernels that the overview draws. */
#pragma once
#include "lib/store/index_steps.h"
#include "lib/verdict/assess.h"

/* Of one architecture, or with NULL of all. */
struct totals totals_of(const struct step *step, const char *arch);

/* Counts a kernel in (`sign` 1) or out (-1). */
void totals_count(struct step *step, struct assessor *assessor, const struct record *kernel,
                  int sign);
