/* A culprit as the API shows it. */
#pragma once
#include "lib/history/culprit.h"

/* What `blame` and `regressions` both say of it. */
json_t *culprit_json(struct session *session, const struct culprit *culprit,
                     struct assessor *assessor);

// clang-format off
#define CULPRIT_CSV_COLUMNS \
    {"last_good.commit"}, {"untested_commits"}, {"introduced.time"}, {"introduced.subject"}, \
    {"fixed.commit"}, {"source"}, {"key"}, {"symbol"}
// clang-format on
