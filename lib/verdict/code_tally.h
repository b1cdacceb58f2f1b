/* Which kernels' code changed between two builds, and whether the way it was compiled did. */
#pragma once
#include "lib/kernel/packed_code.h"
#include "lib/verdict/comparison.h"

/* Unknown too for a record that was carried from before its file changed. */
enum code_change code_change_of_match(const struct judge_request *request,
                                      const struct match *match);

/* Sets the comparison's counts of same, changed and unknown code, and its causes. */
void code_tally(struct comparison *comparison, const struct judge_request *request,
                const GArray *kernel_matches);
