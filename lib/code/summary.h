/* From a kernel's decoded code to the counts that are kept of it. */
#pragma once
#include "lib/code/routine.h"
#include "lib/kernel/code_summary.h"

/* Sets the counts, and nothing else. Those that an unknown opcode could change stay UNKNOWN. */
void code_summarize(const struct kernel_code *code, struct code_summary *summary);
