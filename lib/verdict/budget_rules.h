/* The policy's budgets, where a build does not state what they bound. */
#pragma once
#include "lib/verdict/comparison.h"

/* Whether a budget for `metric` could not be held against this record. */
bool budget_lacks_figure(const struct record *record, enum metric metric);

/* Adds a finding on the build for each budget that has such kernels. */
void judge_unmeasured_budgets(GArray *findings, const struct judge_request *request);
