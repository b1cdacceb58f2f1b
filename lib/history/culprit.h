/* Where between two builds a kernel got worse: what `blame` and `regressions` both list. */
#pragma once
#include "lib/history/lineage.h"
#include "lib/store/regressions.h"

struct culprit {
    int64_t last_good_id; /* builds */
    int64_t introduced_id;
    int64_t ended_id;            /* 0 while it lasts */
    bool removed;                /* it ended because its kernel went */
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;  /* a kernel, a device function or a diagnostic */
    enum verdict severity;
    const char *message;
    const struct regression *regression; /* in the index; NULL for blame */
    const char *advice; /* of a series: the judge's message on its last record against `before` */
};

/* An array of struct culprit that borrows from the lineage. What still hurts comes first. If no
 * kernel broke a rule, it has for each the build in which it last grew, with VERDICT_PASS. */
GArray *culprits_of_lineage(struct lineage *lineage);

/* It borrows from `regression`, and from `memory`, which gets its records. `after` is NULL if the
 * session has failed. */
struct culprit culprit_of_regression(struct session *session, int64_t index_id,
                                     const struct regression *regression, struct facts *memory);

struct series_context {
    struct lineage *lineage;
    int64_t index_id;
    int64_t inherited_index_id; /* the default branch's, for the builds before a fork; or 0 */
    struct assessor *assessor;  /* as the index was derived with */
};

/* The indexes' regressions along the runs that lead to `end`, each as it stands for that kernel:
 * those that last first, then the newest. The array borrows from `memory`. */
GArray *culprits_of_series(struct session *session, const struct series_context *context,
                           const struct run *end, struct facts *memory);

/* "BUILD-DIGEST": the same however often the index is derived again. Free it. */
char *culprit_id(const struct culprit *culprit);
