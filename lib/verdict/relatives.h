/* Keeps "added" from being a way past the rules: an added kernel is held against its nearest
 * relative. */
#pragma once
#include "lib/verdict/comparison.h"

/* Pairs the added kernels among `matches` with their relatives, where that changes what is found.
 * The others stay added. */
void relatives_follow(struct assessor *assessor, const struct judge_request *request,
                      GArray *matches);
