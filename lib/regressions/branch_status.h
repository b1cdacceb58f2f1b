/* How a branch stands in each variant that it was built in. */
#pragma once
#include "lib/policy/rule.h"
#include "lib/store/builds.h"

struct variant_status {
    struct build *head;
    bool is_judged; /* false where `check` has nothing to judge */
    enum verdict verdict;
    int64_t open_count; /* of regressions, on one architecture if one was asked for */
    bool deriving;      /* so older regressions may be missing from that count */
};

/* An array of struct variant_status, in order of variant. It may move the reading `session` on to a
 * later snapshot. A NULL branch is the default one, and a NULL `arch` any. With `recent_first` it
 * does not wait for a long history to be derived. */
GArray *branch_statuses(struct store *store, struct session *session, int64_t project_id,
                        const char *branch, const char *arch, bool recent_first, GError **error);

/* The variant that stands for all: a failing one, else one without a verdict, else one that warns.
 * Which was uploaded last has no bearing. NULL if there is none. */
const char *branch_worst_variant(const GArray *statuses);
