/* What a request about a branch's past names: its regression index, or some of its kernels. */
#pragma once
#include "lib/api/scope.h"
#include "lib/history/regression_index.h"
#include "lib/regressions/culprit.h"

/* In a server, which finishes the work in the background, the index may still be deriving. */
struct regression_index *scope_index_of(const struct api_request *request, int64_t project_id,
                                        const char *branch, const char *variant, GError **error);
/* The same for BRANCH_PARAMETERS. It checks ARCH_PARAMETER too. */
struct regression_index *scope_regression_index(const struct api_request *request, GError **error);
/* The default branch's index, which has the builds before that of `index` forked. NULL if `index`
 * is that one, or if there is none. Open it before reading, since it may move the session on. */
struct regression_index *scope_trunk_index(const struct api_request *request,
                                           const struct regression_index *index);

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
struct lineage_scope {
    struct regression_index *index;
    struct regression_index *trunk; /* as scope_trunk_index has it */
    struct series_context context;
    struct policy *policy;
    struct launch_overrides overrides;
    struct lineage *lineage;
};

/* `scope` starts as zeros, and is to be cleared whether or not this succeeds. */
bool lineage_scope_load(struct lineage_scope *scope, const struct api_request *request,
                        GError **error);
void lineage_scope_clear(struct lineage_scope *scope);
typedef struct lineage_scope lineage_scope_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lineage_scope_t, lineage_scope_clear)
