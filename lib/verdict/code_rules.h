/* The rules on a kernel's instructions. */
#pragma once
#include "lib/verdict/kernel_check.h"

/* Adds their findings, and weighs by the code a fall in occupancy that is already among them. Does
 * nothing unless the code of both kernels was seen, and differs. */
void judge_code(const struct kernel_check *check);

/* What a waiver's ceiling for one of these rules bounds; UNKNOWN if the code was not seen. */
int32_t code_rule_figure(enum rule rule, const struct record *record);

/* RULE_NAMED_COUNT for a finding of any other kind of rule. */
enum rule code_rule_of(const struct finding *finding);
