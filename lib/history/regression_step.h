/* What one build adds to a regression index. */
#pragma once
#include "lib/history/profiles.h"
#include "lib/store/timeline.h"
#include "lib/verdict/assess.h"

struct index_writer {
    struct session *session;
    int64_t index_id;
    struct assessor *assessor;       /* for the totals, which no profile changes */
    const struct timeline *timeline; /* the branch's, if at hand */
    struct profile_trail *trail;
};

/* Appends `build`. `previous` is the index's last build, or NULL. */
void regression_index_add_step(struct index_writer *writer, const struct build *previous,
                               const struct build *build);
