/* The steps of a check before and after the judge. */
#pragma once
#include "lib/history/stored_verdict.h"

/* What the user says of the baseline. All of it may be left empty. */
struct baseline_choice {
    const char *commit;
    const char *variant;
    bool allow_first;
};

/* `build` is stored, or describes a fresh input. Succeeds without a baseline build for a first
 * build that is allowed, and for a failed build, which fails against anything. */
bool check_choose_baseline(struct session *session, struct ancestry *ancestry,
                           const struct build *build, struct baseline_choice choice,
                           struct baseline *baseline, GError **error);

/* Names the records of a fresh input and counts them in `build`. A partial input first gains what
 * it lacks from the build before it, or else from the baseline, which may be NULL. */
bool check_prepare_fresh(struct session *session, struct ancestry *ancestry, struct build *build,
                         const struct build *baseline, const struct policy *policy, bool partial,
                         struct facts *facts, GError **error);

/* Adds what the verdict does not cover to its notes: what was doubtful in the build's input, how
 * much was carried, and whether that may be out of date. `baseline` may be NULL. */
void check_add_coverage_notes(struct session *session, struct ancestry *ancestry,
                              const struct build *build, const struct build *baseline,
                              struct stored_verdict *verdict);
