#include "lib/code/operands.h"

#define ZERO_REGISTER 255
#define FIRST_ARCH_WITHOUT_CONSTANT_OPERANDS 100
#define LAST_ARITHMETIC_OPERATION 0x113

enum opcode_with_form {
    OPCODE_LDC = 0xb82,
    OPCODE_ULDC = 0xab9,
    OPCODE_ULDC_INDEXED = 0xabb,
    OPCODE_LDCU = 0x7ac,
    OPCODE_LDCU_PREDICATED = 0xdac,
    OPCODE_CALL = 0xb43,
    OPCODE_WARPSYNC = 0xb48,
    OPCODE_JMP = 0xb4a,
    OPCODE_NANOSLEEP = 0xb5d,
    OPCODE_MOV_IMMEDIATE = 0x802,
    OPCODE_UMOV_IMMEDIATE = 0x882,
    OPCODE_IMAD_ADDING_IMMEDIATE = 0x424,
    OPCODE_HFMA2_ADDING_IMMEDIATE = 0x431,
    OPCODE_HFMA2_MMA_ADDING_IMMEDIATE = 0x435,
};

static uint32_t uniform_register(unsigned number, int arch)
{
    return number == (arch < 100 ? 63 : ZERO_REGISTER) ? NO_REGISTER
                                                       : FIRST_UNIFORM_REGISTER + number;
}

static bool is_arithmetic_on_constant(struct encoding encoding, int arch)
{
    bool is_bank_in_register = bit_field(encoding.high, 27, 1);
    return arch < FIRST_ARCH_WITHOUT_CONSTANT_OPERANDS && !is_bank_in_register &&
           encoding_operation(encoding) <= LAST_ARITHMETIC_OPERATION &&
           (encoding_form(encoding) == FORM_CONSTANT ||
            encoding_form(encoding) == FORM_THIRD_CONSTANT);
}

bool operands_find_constant(struct encoding encoding, int arch, struct constant_operand *operand)
{
    unsigned source = encoding_first_source(encoding);
    int first_bit = 38;
    *operand = (struct constant_operand){.bank = encoding_bank(encoding),
                                         .bytes = encoding_access_bytes(encoding),
                                         .index_register = NO_REGISTER};
    switch (bit_field(encoding.low, 0, 12)) {
    case OPCODE_LDC:
        operand->index_register = source == ZERO_REGISTER ? NO_REGISTER : source;
        break;
    case OPCODE_LDCU:
    case OPCODE_LDCU_PREDICATED:
        first_bit = 37;
        G_GNUC_FALLTHROUGH;
    case OPCODE_ULDC_INDEXED:
        operand->index_register = uniform_register(source, arch);
        break;
    case OPCODE_ULDC:
        break;
    case OPCODE_CALL:
    case OPCODE_WARPSYNC:
    case OPCODE_JMP:
    case OPCODE_NANOSLEEP:
        operand->bytes = 4;
        break;
    default:
        if (!is_arithmetic_on_constant(encoding, arch))
            return false;
        /* One of 8 bytes is aligned, so it lies in the same variable as its first half. */
        operand->bytes = 4;
    }
    operand->offset = bit_field(encoding.low, first_bit, 54 - first_bit);
    operand->offset_mask = (UINT64_C(1) << 54) - (UINT64_C(1) << first_bit);
    return true;
}

bool operands_is_immediate_move(struct encoding encoding)
{
    switch (bit_field(encoding.low, 0, 12)) {
    case OPCODE_MOV_IMMEDIATE:
    case OPCODE_UMOV_IMMEDIATE:
        return true;
    case OPCODE_IMAD_ADDING_IMMEDIATE:
    case OPCODE_HFMA2_ADDING_IMMEDIATE:
    case OPCODE_HFMA2_MMA_ADDING_IMMEDIATE:
        return encoding_first_source(encoding) == ZERO_REGISTER &&
               bit_field(encoding.high, 0, 8) == ZERO_REGISTER;
    default:
        return false;
    }
}
