/* The rules `work` and `unroll`: what a unit of data costs, and why it rose. */
#pragma once
#include "lib/verdict/code_check.h"

/* Call it last, as it keeps quiet where another finding gives the cause. */
void judge_work(struct code_check *code);
