/* The rules on one kernel's numbers. */
#pragma once
#include "lib/verdict/kernel_check.h"

/* Launchability, and occupancy on every target. */
void judge_occupancy(const struct kernel_check *check);
/* Every other metric that has a threshold, and then the instructions. */
void judge_growth(const struct kernel_check *check);
/* Says so where a figure that would be judged is known in only one of the builds. */
void judge_missing_figures(const struct kernel_check *check);
void judge_budgets(const struct kernel_check *check);

void judge_occupancy_budget(const struct kernel_check *check);
