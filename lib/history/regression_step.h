/* What one build adds to a regression index. */
#pragma once
#include "lib/store/builds.h"
#include "lib/verdict/assess.h"

/* Appends `build`. `previous` is the index's last build, or NULL. */
void regression_index_add_step(struct session *session, int64_t index_id, struct assessor *assessor,
                               const struct build *previous, const struct build *build);
