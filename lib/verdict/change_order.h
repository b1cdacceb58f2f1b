/* The order in which changes are reported. */
#pragma once
#include "lib/verdict/comparison.h"

/* Negative if `left` matters more. Findings come before passes, and kernels that a profile saw
 * before the others; then go by severity, share of GPU time and cost. */
int change_compare_importance(const struct change *left, const struct change *right);

/* Keeps the changes of one template and architecture together, at the place of their first. */
void changes_sort(GArray *changes);
