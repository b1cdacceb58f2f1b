/* An index's regressions as the API shows them. */
#pragma once
#include "lib/regressions/standing.h"

/* Of a culprit that has its `regression`. */
json_t *regression_json(struct session *session, const struct culprit *culprit,
                        struct assessor *assessor);
/* `regressions` is an array of the index's struct regression. */
json_t *regressions_json(struct session *session, const struct regression_index *index,
                         const GArray *regressions, struct assessor *assessor);
/* A page of such rows, from any number of lists, with the newest first. */
json_t *regressions_json_newest(const json_t *rows, size_t offset, size_t limit);

struct inheritance {
    const struct regression_index *index;
    const struct regression_index *trunk; /* the default branch's, or NULL if `index` is that */
    const char *arch;                     /* or NULL */
    size_t limit;
};

/* Adds "inherited" and "inherited_count": the open regressions from before the branch forked. */
void json_put_inherited(json_t *object, struct session *session, struct inheritance inheritance,
                        struct assessor *assessor);
