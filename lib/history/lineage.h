/* One kernel through the builds of a branch, across renames. */
#pragma once
#include "lib/history/branch_history.h"
#include "lib/match/match.h"
#include "lib/store/timeline.h"
#include "lib/verdict/assess.h"
#include "lib/verdict/finding.h"

/* The consecutive builds in which a kernel stayed exactly the same. */
struct run {
    const struct record *record;
    int first; /* positions in the timeline, both included */
    int last;
    const struct run *before; /* NULL at the kernel's beginning */
    enum match_tier tier;     /* how it is linked to that */
    bool doubtful;
};

struct lineage {
    struct timeline *timeline;
    /* The last run of each kernel, with those that still exist first, by name. */
    GPtrArray *ends;
    struct assessor *assessor; /* by the policy, the overrides and the newest profile */
    struct assessor *judge;    /* the same, for lineage_set_scene */
    struct tracer *tracer;
};

struct lineage_query {
    const char *pattern; /* any name that the kernel has had */
    const char *arch;    /* this and `source` may be NULL */
    const char *source;
    int builds_max;                           /* 0 for all */
    const struct launch_overrides *overrides; /* or NULL */
};

/* Fails if the pattern names no kernel of the branch. Borrows the session, the policy and the
 * overrides. */
struct lineage *lineage_trace(struct session *session, const struct branch_history *history,
                              const struct policy *policy, const struct lineage_query *query,
                              GError **error);
void lineage_free(struct lineage *lineage);
typedef struct lineage lineage_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lineage_t, lineage_free)

/* The judge's findings, worst first, on the build with which a run begins. The lineage owns them.
 */
const GArray *lineage_findings(struct lineage *lineage, const struct run *run);

/* The earlier record that those compare it with, or NULL. For a kernel that begins there, the judge
 * may take a likely relative, which is no part of its line. */
const struct record *lineage_judged_against(struct lineage *lineage, const struct run *run);

/* The finding that makes it a regression, as change_cause has it; or NULL. */
const struct finding *lineage_cause(struct lineage *lineage, const struct run *run,
                                    uint32_t listed_budgets);

/* The profile that the build at this position is judged with, or NULL. The lineage keeps it. */
const struct profile *lineage_profile(const struct lineage *lineage, int position);

/* Tells an assessor the circumstances of the build with which a run begins: the kernel's code for
 * other architectures, and the nearest profile. */
void lineage_set_scene(struct lineage *lineage, const struct run *run, struct assessor *assessor);

/* A run of the kernel that ends with `end`, as the newest profile launches that kernel. */
struct assessment lineage_assess(struct lineage *lineage, const struct run *run,
                                 const struct run *end);

/* The position of the first build after a kernel's last run that would have shown it, or 0. */
int lineage_removal(const struct lineage *lineage, const struct run *end);

/* Whether the newest build has that kernel for another architecture. */
bool lineage_lives_on_elsewhere(const struct lineage *lineage, const struct run *end);

/* The runs up to `end`, oldest first. */
GPtrArray *run_list_to(const struct run *end);
