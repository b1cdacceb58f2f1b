/* Turns machine code into instructions. NVIDIA does not document the encodings, so the tests hold
 * this against the toolkit's disassembler. */
#pragma once
#include "lib/code/instruction_fields.h"

/* `arch` is a number such as 90. */
bool instruction_arch_is_known(int arch);

/* Decodes `count` instructions of a known architecture, and returns a bit for each kind among them.
 * Loops and coldness are left for flow.h, and
 * the target of a call is still an index, which may lie outside these instructions. */
uint64_t instructions_decode(const char *bytes, uint32_t count, int arch, struct instruction *out);

/* As the disassembler names it, without modifiers: "FFMA". NULL for an unknown one. */
const char *instruction_name(const struct instruction *instruction, int arch);

/* For an instruction of a routine with `count` of them: makes a branch of a call into the routine's
 * middle, and forgets the target of a branch that leaves the routine. */
void instruction_settle_branch(struct instruction *instruction, uint32_t count);
