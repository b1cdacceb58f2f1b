/* One kernel through the builds of a line, across renames. */
#pragma once
#include "lib/api/scope.h"
#include "lib/match/match.h"
#include "lib/store/timeline.h"

/* The consecutive builds in which a kernel stayed exactly the same. */
struct run {
    const struct record *record;
    int first; /* positions in the timeline, both included */
    int last;
    const struct run *before; /* NULL at the kernel's beginning */
    enum match_tier tier;     /* how it is linked to that */
    bool doubtful;
    bool only_warns; /* `check` would not fail the step, whatever its numbers */
};

struct lineage {
    struct timeline *timeline;
    /* The last run of each kernel, with those that still exist first, by name. */
    GPtrArray *ends;
    struct tracer *tracer;
};

struct lineage_query {
    const char *pattern; /* any name that the kernel has had */
    const char *arch;    /* this and `source` may be NULL */
    const char *source;
    int builds_max; /* 0 for all */
};

/* Fails if the pattern names no kernel of the line. Borrows the policy. */
struct lineage *lineage_trace(struct session *session, const struct branch_history *line,
                              const struct policy *policy, const struct lineage_query *query,
                              GError **error);
void lineage_free(struct lineage *lineage);
typedef struct lineage lineage_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lineage_t, lineage_free)

/* The runs up to `end`, oldest first. */
GPtrArray *run_list_to(const struct run *end);
