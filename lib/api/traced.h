/* The kernels that a request for history or blame names. */
#pragma once
#include "lib/history/lineage.h"

// clang-format off
#define LINEAGE_PARAMETERS \
    BRANCH_PARAMETERS, \
    {"pattern", PARAMETER_TEXT, "A kernel's name, part of it, its key, or a pattern with * and ?", true}, \
    ARCH_PARAMETER, \
    {"source", PARAMETER_TEXT, "Only the kernels of this file"}, \
    POLICY_PARAMETER, \
    LAUNCH_PARAMETERS
// clang-format on

/* What LINEAGE_PARAMETERS, and "limit" on the builds, ask for. */
struct traced {
    struct branch_history *line;
    struct policy *policy;
    struct assessor *assessor;
    struct lineage *lineage;
};

/* Clear `traced` whether or not this succeeds. */
bool traced_load(struct traced *traced, const struct api_request *request, GError **error);
void traced_clear(struct traced *traced);
typedef struct traced traced_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(traced_t, traced_clear)

/* The worst finding on a run against the one before it, and what to say of it (which may be NULL).
 */
enum verdict run_judge(const struct run *run, struct assessor *assessor, char **message);
