/* The rules on a kernel's instructions. */
#pragma once
#include "lib/verdict/kernel_rules.h"

/* What a waiver's ceiling for one of these rules bounds; UNKNOWN if the code was not seen. */
int32_t code_rule_figure(enum rule rule, const struct record *record);

/* RULE_NAMED_COUNT for a finding of any other kind of rule. */
enum rule code_rule_of(const struct finding *finding);
