/* Finds a routine's loops, and how they nest. */
#pragma once
#include "lib/code/blocks.h"

/* Sets the routine's loops and each block's innermost one. The blocks' `is_hot` is set already. */
void loops_find(struct routine *routine, struct blocks blocks);
