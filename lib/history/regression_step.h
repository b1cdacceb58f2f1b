/* What one build adds to a ledger. */
#pragma once
#include "lib/store/builds.h"
#include "lib/verdict/assess.h"

/* Appends `build`. `previous` is the ledger's last build, or NULL. */
void regression_index_add_step(struct session *session, int64_t ledger_id,
                               struct assessor *assessor, const struct build *previous,
                               const struct build *build);

/* The worst finding on two records of one kernel, or VERDICT_PASS. `message` may be NULL. */
enum verdict ledger_judge_pair(struct assessor *assessor, const struct record *before,
                               const struct record *after, char **message);
