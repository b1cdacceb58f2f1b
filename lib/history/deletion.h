/* Takes builds out of a project's history. */
#pragma once
#include "lib/store/builds.h"

/* The ids of the builds older than `time`, except tagged ones and those in the history of the
 * default branch, of main and master, or of a branch that matches one of `kept_patterns`, which
 * ends with NULL. Fails if a pattern matches no branch, since the one that it means would be lost.
 */
GArray *deletion_find_old(struct session *session, int64_t project_id, int64_t time,
                          const char *const *kept_patterns, GError **error);

/* Deletes the builds and all that only they needed, and closes the gaps in the order. */
void deletion_apply(struct session *session, int64_t project_id, const GArray *build_ids);
