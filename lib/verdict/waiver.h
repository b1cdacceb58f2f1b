/* Applies a policy's waivers, and writes the one that a failure would need. */
#pragma once
#include "lib/match/match.h"
#include "lib/verdict/finding.h"

/* Marks the findings on `match` that a waiver accepts. Where one nearly does, says why not. */
void waivers_apply(const struct policy *policy, const char *today, const struct match *match,
                   GArray *findings);
void waivers_apply_to_diagnostic(const struct policy *policy, const char *today,
                                 const struct record *diagnostic, const char *kind,
                                 struct finding *finding);

/* A section that accepts the sorted `findings`, or NULL if none of them fails. */
char *waiver_text(const struct record *record, const GArray *findings);
char *waiver_text_for_diagnostic(const struct record *diagnostic, const char *kind);
