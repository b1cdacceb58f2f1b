/* What the low nine bits of an instruction mean. The next three say where its operands come from.
 */
#pragma once
#include "lib/code/instruction_fields.h"

#define OPERATION_COUNT 512
#define OPERATION_FMUL 0x020
#define OPERATION_FADD 0x021
#define OPERATION_FFMA 0x023

/* Which other bits say more. */
enum opcode_detail {
    DETAIL_NONE,
    DETAIL_WIDTH,
    DETAIL_WIDTH_32,
    DETAIL_COPY_WIDTH,
    DETAIL_GLOBAL_LOAD,
    DETAIL_UNIFORM_LOAD,
    DETAIL_MATRICES,
    DETAIL_ATOMIC,
    DETAIL_FLOAT_ATOMIC,
    DETAIL_FUNCTION,
    DETAIL_WIDE_SOURCE, /* a conversion from FP64 or to a 64-bit integer */
    DETAIL_WIDE_RESULT, /* a conversion to FP64 or from a 64-bit integer */
    DETAIL_TARGET,
};

struct opcode {
    const char *name; /* NULL if it is unknown */
    uint8_t kind;
    uint8_t detail;
    uint16_t traits;
    uint32_t modifier_bits; /* of the upper word; any of them adds `modifier_trait` */
    uint16_t modifier_trait;
};

/* OPERATION_COUNT entries that live as long as the program. NULL for an unknown architecture. */
const struct opcode *opcodes_of(int arch);
