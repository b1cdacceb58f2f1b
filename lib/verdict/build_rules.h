/* The rules on a build as a whole. */
#pragma once
#include "lib/verdict/judge.h"

/* Adds to the findings and notes of a comparison whose changes are complete. `kernel_matches` are
 * those of match_records. */
void judge_build(struct comparison *comparison, const struct judge_request *request,
                 const GArray *kernel_matches);

/* Whether kernels are missing from the build because it failed, its log is cut short, or some of
 * its files are out of date. */
bool build_is_unfinished(const struct facts *facts);

/* Whether its figures were read from compiled code, which holds no diagnostics. */
bool is_from_binary(const struct record *record);
