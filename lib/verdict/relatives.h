/* Keeps "added" from being a way past the rules: an added kernel is held against its nearest
 * relative. */
#pragma once
#include "lib/verdict/comparison.h"

/* Pairs the added kernels among `matches` with their relatives, where that changes what is found.
 * The others stay added. */
void relatives_follow(struct assessor *assessor, const struct judge_request *request,
                      GArray *matches);

/* Whether the records that the builds share may show that an added kernel's template is not new. */
bool relatives_need_all_records(const struct judge_request *request);

/* Warns of kernels that seem removed, but may only have become as heavy as another copy. */
void judge_merged_copies(struct comparison *comparison, const struct judge_request *request,
                         const GArray *matches);
