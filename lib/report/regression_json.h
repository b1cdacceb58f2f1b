/* An index's regressions as the API shows them. */
#pragma once
#include "lib/store/regressions.h"
#include "lib/verdict/assess.h"

/* `regressions` is an array of struct regression. */
json_t *regressions_json(struct session *session, int64_t index_id, const GArray *regressions,
                         struct assessor *assessor);
json_t *regression_json(struct session *session, int64_t index_id,
                        const struct regression *regression, struct assessor *assessor);
