/* What changed in the architectures that a build is compiled for, and so in what a GPU loads. */
#pragma once
#include "lib/verdict/comparison.h"

/* Sets the comparison's added and dropped architectures, and warns of a target that lost its code.
 */
void architectures_compare(struct comparison *comparison, const struct judge_request *request);

/* Where a target now loads a kernel's code for another architecture, and is the worse for it,
 * matches that code with the one that it loaded before. */
void follow_loaded_code(struct assessor *assessor, const struct judge_request *request,
                        GArray *matches);

/* As judge_needs_all_records. */
bool architectures_need_all_records(const struct judge_request *request);
