/* Applies a policy's waivers. */
#pragma once
#include "lib/match/match.h"
#include "lib/verdict/finding.h"

/* Whether a waiver can accept it by bounding its value. */
bool finding_has_ceiling(const struct finding *finding);
bool finding_is_within(const struct finding *finding, int32_t ceiling);

/* Marks the findings on `match` that a waiver accepts. Where one nearly does, says why not. */
void waivers_apply(const struct policy *policy, const char *today, const struct match *match,
                   GArray *findings);
void waivers_apply_to_diagnostic(const struct policy *policy, const char *today,
                                 const struct record *diagnostic, const char *kind,
                                 struct finding *finding);
