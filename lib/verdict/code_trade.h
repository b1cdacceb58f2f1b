/* Tells occupancy that was traded for better code from occupancy that was lost for nothing. */
#pragma once
#include "lib/verdict/code_estimate.h"
#include "lib/verdict/kernel_check.h"

/* Words for the spills, local memory, atomics or calls that went, or NULL. */
const char *code_overhead_removed(const struct kernel_check *check, const struct code_pair *pair);

/* Where the code gained something, turns the failures for a fall in occupancy into warnings. */
void soften_occupancy_trade(const struct kernel_check *check, const struct code_pair *pair);
