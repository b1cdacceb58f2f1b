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
    const struct regression *regression; /* in the index; for blame, it may be NULL */
    const char *inherited_from; /* the branch that had it before this one forked, or NULL */
    int position;               /* for blame: of its build in the timeline */
    double cost;                /* for blame: as a finding's */
    /* How it stands today. */
    const struct record *now; /* while it lasts: the kernel in the newest build, or NULL */
    const char *advice;       /* the worst finding that is left in that, or NULL */
    bool arch_dropped;        /* it was removed, but the kernel stays for another architecture */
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
    const char *inherited_branch;
    struct assessor *assessor; /* as the index was derived with */
};

/* The indexes' regressions along the runs that lead to `end`, each as it stands for that kernel:
 * the open ones, the accepted and then the rest, each newest first. The array borrows from
 * `memory`. */
GArray *culprits_of_series(struct session *session, const struct series_context *context,
                           const struct run *end, struct facts *memory);

/* As culprits_of_lineage, with what only the indexes know: triage, and measured time. */
GArray *culprits_to_blame(struct session *session, const struct series_context *context,
                          struct facts *memory);
/* Positive if `left` hurts more than `right`, however old either is. */
int culprit_compare_harm(const struct culprit *left, const struct culprit *right);

/* What is left today of one that is no diagnostic, as worsening_findings has it. Free it. */
GArray *culprit_findings(const struct culprit *culprit, struct assessor *assessor);

/* Sets `now` and `advice` for one that lasts. `memory` gets the text. */
void culprit_set_now(struct culprit *culprit, const struct record *now, struct assessor *assessor,
                     struct facts *memory);

/* "BUILD-DIGEST": the same however often the index is derived again. Free it. */
char *culprit_id(const struct culprit *culprit);
