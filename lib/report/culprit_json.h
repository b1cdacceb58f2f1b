/* Where between two builds a kernel got worse. */
#pragma once
#include "lib/store/builds.h"
#include "lib/verdict/assess.h"

struct culprit {
    int64_t last_good_id; /* builds */
    int64_t introduced_id;
    int64_t fixed_id;            /* or 0 */
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;  /* a kernel, a device function or a diagnostic */
    enum verdict severity;
    const char *message;
};

/* What `blame` and `regressions` both say of it. */
json_t *culprit_json(struct session *session, const struct culprit *culprit,
                     struct assessor *assessor);

// clang-format off
#define CULPRIT_CSV_COLUMNS \
    {"last_good.commit"}, {"untested_commits"}, {"introduced.time"}, {"introduced.subject"}, \
    {"fixed.commit"}, {"source"}, {"key"}, {"symbol"}
// clang-format on
