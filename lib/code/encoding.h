/* The fields that most instructions share, from sm_70 on. */
#pragma once
#include "lib/code/instruction_fields.h"

#define ALWAYS 7 /* the predicate that is true */
#define OPERATION_CALL_ABSOLUTE 0x143
#define OPERATION_CALL_RELATIVE 0x144

struct encoding {
    uint64_t low, high;
};

/* Where the second or third operand comes from. Other forms name registers. */
enum operand_form {
    FORM_THIRD_IMMEDIATE = 2,
    FORM_THIRD_CONSTANT = 3,
    FORM_IMMEDIATE = 4,
    FORM_CONSTANT = 5,
    FORM_UNIFORM = 6,
    FORM_THIRD_UNIFORM = 7,
};

SPAN_INLINE uint32_t bit_field(uint64_t word, int first, int count)
{
    return (uint32_t)(word >> first & ((UINT64_C(1) << count) - 1));
}

SPAN_INLINE struct encoding encoding_at(const char *bytes, uint32_t index)
{
    struct encoding encoding;
    memcpy(&encoding, bytes + (size_t)index * INSTRUCTION_BYTES, sizeof encoding);
    return (struct encoding){GUINT64_FROM_LE(encoding.low), GUINT64_FROM_LE(encoding.high)};
}

SPAN_INLINE unsigned encoding_operation(struct encoding encoding)
{
    return bit_field(encoding.low, 0, 9);
}

SPAN_INLINE unsigned encoding_form(struct encoding encoding)
{
    return bit_field(encoding.low, 9, 3);
}

/* The number of the predicate under which it runs, plus 8 if that is negated. */
SPAN_INLINE unsigned encoding_guard(struct encoding encoding)
{
    return bit_field(encoding.low, 12, 4);
}

SPAN_INLINE unsigned encoding_result(struct encoding encoding)
{
    return bit_field(encoding.low, 16, 8);
}

SPAN_INLINE unsigned encoding_first_source(struct encoding encoding)
{
    return bit_field(encoding.low, 24, 8);
}

SPAN_INLINE uint32_t encoding_immediate(struct encoding encoding)
{
    return bit_field(encoding.low, 32, 32);
}

/* Of a load or store. */
SPAN_INLINE uint8_t encoding_access_bytes(struct encoding encoding)
{
    static const uint8_t bytes[] = {1, 1, 2, 2, 4, 8, 16, 16};
    return bytes[bit_field(encoding.high, 9, 3)];
}
