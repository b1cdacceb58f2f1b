/* Which instructions of a function lie in a loop, told from its branches. */
#pragma once
#include "lib/input/binary/elf_file.h"

#define INSTRUCTION_BYTES 16

/* Returns a flag for each instruction from the offset `start` up to `end`; free it. `arch` is 90
 * for sm_90. NULL before sm_70, whose instructions have another form. */
bool *loops_find(struct span code, uint32_t start, uint32_t end, int arch);
