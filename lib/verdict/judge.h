/* Judges one build against another. */
#pragma once
#include "lib/verdict/change_judge.h"

/* Raise when the same facts would be judged differently: the store's regression list is then
 * derived again. */
#define RULES_VERSION 5

/* Given a request with only the records that differ: whether the others bear on the comparison,
 * budgets apart. */
bool judge_needs_all_records(const struct judge_request *request);

/* The result borrows from the request's facts and policy. */
struct comparison *judge_builds(const struct judge_request *request);
/* Orders the findings and changes, and sets the verdict. Call it after softening a finding. */
void comparison_conclude(struct comparison *comparison);
void comparison_free(struct comparison *comparison);
typedef struct comparison comparison_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison_t, comparison_free)

/* Today in UTC, as a request takes it. Free it. */
char *judge_today(void);
