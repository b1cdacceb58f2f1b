/* An index's regressions as the API shows them. */
#pragma once
#include "lib/history/culprit.h"

/* Of a culprit that has its `regression`. */
json_t *regression_json(struct session *session, const struct culprit *culprit,
                        struct assessor *assessor);
/* `regressions` is an array of struct regression. */
json_t *regressions_json(struct session *session, int64_t index_id, const GArray *regressions,
                         struct assessor *assessor);
