/* A ledger's regressions as the API shows them. */
#pragma once
#include "lib/store/regressions.h"
#include "lib/verdict/assess.h"

/* `regressions` is an array of struct regression. */
json_t *regressions_json(struct session *session, int64_t ledger_id, const GArray *regressions,
                         struct assessor *assessor);
json_t *regression_json(struct session *session, int64_t ledger_id,
                        const struct regression *regression, struct assessor *assessor);

/* "BUILD-DIGEST": the same however often the ledger is derived again. */
char *regression_public_id(struct session *session, int64_t build_id,
                           const struct regression *regression);
