/* The operands through which an instruction reaches constants and variables. */
#pragma once
#include "lib/code/encoding.h"
#include "lib/code/opcodes.h"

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

/* What goes into an instruction's result, as far as it matters to a sum that forms an address. */
struct sum_operands {
    uint32_t result;   /* a register, or NO_REGISTER */
    uint32_t terms[3]; /* registers that are added or chosen among, or NO_REGISTER */
    uint32_t scaled;   /* one that is multiplied, shifted or masked, or NO_REGISTER */
    bool is_sum;       /* so that all of its terms are listed */
    bool adds_immediate;
    bool adds_constant;
    bool chooses; /* one of its terms, in place of their sum */
    bool negates;
};

/* Of an instruction that is no part of a sum, it gives only the result. */
struct sum_operands operands_of_sum(struct encoding encoding, const struct opcode *opcode,
                                    int arch);

/* The byte at which its immediate operand starts, if it has one. */
unsigned operands_immediate_byte(struct encoding encoding);

/* Whether the instruction only puts its immediate operand into a register. */
bool operands_is_immediate_move(struct encoding encoding);
