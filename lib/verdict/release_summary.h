/* Two builds at a glance, for when their changes are too many to read: by architecture, and the
 * templates that moved most. */
#pragma once
#include "lib/verdict/comparison.h"

/* From this many changes on, a comparison is large. */
#define LARGE_COMPARISON_CHANGES 50

/* A kernel is worse if a rule objects to its change, better if one would object to undoing it, and
 * else the same. */
struct summary_row {
    const char *name; /* an architecture or a template; NULL where that is unknown */
    size_t better, worse, same, added, removed;
    size_t same_code;
    int64_t code_bytes[2]; /* before and after; negative if a kernel does not tell its size */
};

struct release_summary {
    GArray *architectures; /* struct summary_row, in order of number */
    GArray *templates;     /* those that moved most, on the architectures that both builds have */
};

/* As judge_needs_all_records. */
bool release_summary_needs_all_records(const struct judge_request *request);

/* NULL unless the request wishes for it. The changes of the comparison's kernels are complete. */
struct release_summary *release_summary_new(const struct comparison *comparison,
                                            const struct judge_request *request,
                                            const GArray *kernel_matches);
void release_summary_free(struct release_summary *summary);
