/* Keeps "added" from being a way past the rules: an added kernel is held against its nearest
 * relative. */
#pragma once
#include "lib/verdict/judge.h"

/* Pairs the added kernels among `matches` with their relatives, where that changes what is found.
 * The others stay added. */
void relatives_follow(struct assessor *assessor, const struct judge_request *request,
                      GArray *matches);

/* For a change whose findings are complete: if its match is only likely, says how to confirm it. */
void relatives_offer_alias(const struct judge_request *request, struct change *change);
