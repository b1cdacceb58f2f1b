/* Derives a branch's regressions and trends, step by step, and keeps them in the store. The ledger
 * of the default branch covers all its history; another branch's starts where that forked. */
#pragma once
#include "lib/api/scope.h"

/* For ingest: adds the last few builds. More than that waits until someone asks. */
bool regression_index_keep_up(struct session *session, const struct branch_history *line,
                              GError **error);

/* The line that a reading request names, with its ledger up to date in the request's session. The
 * id is 0 if no build is complete. */
struct branch_history *regression_index_require(const struct api_request *request,
                                                int64_t *ledger_id, GError **error);
