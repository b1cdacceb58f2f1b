/* The steps of a check that come before the judge. */
#pragma once
#include "lib/history/baseline.h"
#include "lib/policy/policy.h"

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

/* A sentence if either build's carried records may be out of date, or else NULL. `baseline` may be
 * NULL. Free it. */
char *check_describe_unseen(struct session *session, struct ancestry *ancestry,
                            const struct build *build, const struct build *baseline);
