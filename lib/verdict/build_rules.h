/* The rules on a build as a whole. */
#pragma once
#include "lib/verdict/comparison.h"
#include "lib/verdict/input_state.h"

/* Adds to the findings and notes of a comparison whose changes are complete. `kernel_matches` are
 * those of match_records. */
void judge_build(struct comparison *comparison, const struct judge_request *request,
                 const GArray *kernel_matches);
