/* Where between two builds a kernel got worse: what `blame` and `regressions` both list. */
#pragma once
#include "lib/history/lineage.h"
#include "lib/store/regressions.h"

struct culprit {
    int64_t last_good_id; /* builds */
    int64_t introduced_id;
    int64_t ended_id;            /* 0 while it lasts */
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;  /* a kernel, a device function or a diagnostic */
    enum verdict severity;
    const char *message;
};

/* An array of struct culprit that borrows from the lineage. What still hurts comes first. If no
 * kernel broke a rule, it has for each the build in which it last grew, with VERDICT_PASS. */
GArray *culprits_of_lineage(struct lineage *lineage);

/* It borrows from `regression`, and from `memory`, which gets its records. `after` is NULL if the
 * session has failed. */
struct culprit culprit_of_regression(struct session *session, int64_t index_id,
                                     const struct regression *regression, struct facts *memory);

/* "BUILD-DIGEST": the same however often the index is derived again. Free it. */
char *culprit_id(const struct culprit *culprit);
