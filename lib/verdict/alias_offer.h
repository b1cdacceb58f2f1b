/* What a report says of a match that is only likely. */
#pragma once
#include "lib/verdict/comparison.h"

/* For a change whose findings are complete: if its match is only likely, says how to confirm it. */
void offer_alias(const struct judge_request *request, struct change *change);
