/* Keeps "added" from being a way past the rules: an added kernel is held against its nearest
 * relative. */
#pragma once
#include "lib/verdict/comparison.h"

/* Pairs the added kernels among `matches` with their relatives, where that changes what is found.
 * The others stay added. */
void relatives_follow(struct assessor *assessor, const struct judge_request *request,
                      GArray *matches);

/* Warns of kernels that seem removed, but may only have become as heavy as another copy. */
void judge_merged_copies(struct comparison *comparison, const struct judge_request *request,
                         const GArray *matches);
