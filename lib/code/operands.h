/* The operands through which an instruction reaches constants and variables. */
#pragma once
#include "lib/code/encoding.h"

/* Uniform registers are numbered after the others. */
#define FIRST_UNIFORM_REGISTER 256
#define REGISTER_COUNT 512
#define NO_REGISTER REGISTER_COUNT

struct constant_operand {
    uint32_t bank;
    uint32_t offset;
    uint32_t bytes;
    uint32_t index_register; /* which is added to the offset, or NO_REGISTER */
    uint64_t offset_mask;    /* the bits of the lower word that hold the offset */
};

/* Where it has one, an instruction names its bank here. */
SPAN_INLINE uint32_t encoding_bank(struct encoding encoding)
{
    return bit_field(encoding.low, 54, 5);
}

/* False if the instruction has none. */
bool operands_find_constant(struct encoding encoding, int arch, struct constant_operand *operand);

/* Whether the instruction only puts its immediate operand into a register. */
bool operands_is_immediate_move(struct encoding encoding);
