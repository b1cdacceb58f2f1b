/* Applies every rule on kernels to the records that were matched. */
#pragma once
#include "lib/verdict/comparison.h"

/* Appends to the comparison those of `matches` that are worth listing. `input_kind_changed`: from
 * compiler output to binaries, or back. */
void judge_matches(struct comparison *comparison, const struct judge_request *request,
                   const GArray *matches, bool input_kind_changed);

/* Orders its findings, and takes its severity and cost from the worst. */
void change_rank(struct change *change);

/* The findings, worst first, that judge_builds gives two records that it has matched with
 * certainty. `before` is NULL for a new kernel. With `today` NULL, no waiver has expired. */
GArray *judge_pair(struct assessor *assessor, const char *today, const struct record *before,
                   const struct record *after);
