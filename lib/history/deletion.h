/* Takes builds out of a project's history. */
#pragma once
#include "lib/store/builds.h"

/* The ids of the builds older than `time`, except those in the history of the default branch or of
 * one of `kept_branches`, which ends with NULL. */
GArray *deletion_find_old(struct session *session, int64_t project_id, int64_t time,
                          const char *const *kept_branches);

/* Deletes the builds and all that only they needed, and closes the gaps in the order. */
void deletion_apply(struct session *session, int64_t project_id, const GArray *build_ids);
