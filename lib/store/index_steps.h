/* The cache of a branch's complete builds in order. lib/history/regression_index.h fills it. */
#pragma once
#include "lib/store/store.h"

#include <stdint.h>

/* 0 if there is none, or if it was derived under another opinion. */
int64_t store_find_ledger(struct session *session, int64_t project_id, const char *branch,
                          const char *variant, const char *opinion);
/* An empty ledger, in place of any other for that branch and variant. */
int64_t store_reset_ledger(struct session *session, int64_t project_id, const char *branch,
                           const char *variant, const char *opinion);
/* Forgets all that was derived from this position on. */
void store_rewind_ledger(struct session *session, int64_t ledger_id, int64_t position);
/* Rewinds every ledger that runs through this build to just before it. */
void store_rewind_ledgers(struct session *session, int64_t build_id);
void store_delete_empty_ledgers(struct session *session, int64_t project_id);

#define STEP_NO_VERDICT (-1)

/* Positions count from 1. */
struct step {
    int64_t position;
    int64_t build_id;
    int verdict;
    char *totals;
};

void store_add_step(struct session *session, int64_t ledger_id, const struct step *step);
/* 0 if the ledger does not have the build. */
int64_t store_step_position(struct session *session, int64_t ledger_id, int64_t build_id);
int64_t store_step_build(struct session *session, int64_t ledger_id, int64_t position);
/* The last `count`, newest first. The array owns the totals. */
GArray *store_last_steps(struct session *session, int64_t ledger_id, int64_t count);
