/* Tells the code that usually runs from what the compiler adds for rare operands and failures. */
#pragma once
#include "lib/code/blocks.h"

/* Sets each block's `is_hot`. `bytes` are the routine's. A call to a slow path or a failed assert
 * has TRAIT_COLD already. */
void hot_paths_find(const struct routine *routine, const char *bytes, struct blocks blocks);
