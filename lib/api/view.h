/* A stored build as a request sees it: under the newest policy of its branch, and with the
 * nearest profile. */
#pragma once
#include "lib/api/api.h"
#include "lib/history/kernel_table.h"
#include "lib/regressions/branch_status.h"
#include "lib/verdict/assess.h"

struct view {
    struct policy *policy;
    struct profile *profile; /* or NULL */
    struct assessor *assessor;
    struct kernel_table *table;
    struct facts *records; /* the table's, where the assessor needs them all */
};

/* Honours the request's policy and launch parameters. */
struct view *view_open(const struct api_request *request, const struct build *build,
                       GError **error);
void view_close(struct view *view);
typedef struct view view_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view_t, view_close)

/* branch_statuses, for the request's architecture if it names one. */
GArray *view_statuses(const struct api_request *request, int64_t project_id, const char *branch,
                      GError **error);
