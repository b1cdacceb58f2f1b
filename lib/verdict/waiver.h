/* Applies a policy's waivers. */
#pragma once
#include "lib/match/match.h"
#include "lib/verdict/finding.h"

/* Marks the findings on `match` that a waiver accepts. Where one nearly does, says why not. */
void waivers_apply(const struct policy *policy, const char *today, const struct match *match,
                   GArray *findings);
void waivers_apply_to_diagnostic(const struct policy *policy, const char *today,
                                 const struct record *diagnostic, const char *kind,
                                 struct finding *finding);
