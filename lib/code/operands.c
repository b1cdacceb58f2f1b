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
    OPCODE_CS2R = 0x805,
    OPCODE_MOV_IMMEDIATE = 0x802,
    OPCODE_UMOV_IMMEDIATE = 0x882,
    OPCODE_MOV_PAIR_IMMEDIATE = 0x402,
    OPCODE_UMOV_PAIR_IMMEDIATE = 0x482,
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

unsigned operands_immediate_byte(struct encoding encoding)
{
    unsigned opcode = bit_field(encoding.low, 0, 12);
    return opcode == OPCODE_MOV_PAIR_IMMEDIATE || opcode == OPCODE_UMOV_PAIR_IMMEDIATE ? 3 : 4;
}

bool operands_is_immediate_move(struct encoding encoding)
{
    switch (bit_field(encoding.low, 0, 12)) {
    case OPCODE_MOV_IMMEDIATE:
    case OPCODE_UMOV_IMMEDIATE:
    case OPCODE_MOV_PAIR_IMMEDIATE:
    case OPCODE_UMOV_PAIR_IMMEDIATE:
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

/* An operation on uniform registers is numbered like its twin, plus this. */
#define UNIFORM_TWIN 0x80
#define TRUTH_TABLE_OF_AND 0xc0

enum operation {
    OPERATION_MOV = 0x002,
    OPERATION_SEL = 0x007,
    OPERATION_IADD3 = 0x010,
    OPERATION_LEA = 0x011,
    OPERATION_LOP3 = 0x012,
    OPERATION_UIADD3_PAIR = 0x017,
    OPERATION_SHF = 0x019,
    OPERATION_IMAD = 0x024,
    OPERATION_IMAD_WIDE = 0x025,
    OPERATION_IADD = 0x035,
    OPERATION_VIADD = 0x036,
};

enum slot {
    SLOT_FIRST = 1 << 0,
    SLOT_SECOND = 1 << 1,
    SLOT_THIRD = 1 << 2,
};

static unsigned added_slots(struct encoding encoding, unsigned operation, uint8_t kind)
{
    switch (operation) {
    case OPERATION_MOV:
    case OPERATION_LEA:
        return SLOT_SECOND;
    case OPERATION_IADD:
    case OPERATION_VIADD:
        return kind == KIND_INTEGER ? SLOT_FIRST | SLOT_SECOND : 0;
    case OPERATION_SEL:
        return SLOT_FIRST | SLOT_SECOND;
    case OPERATION_UIADD3_PAIR:
        return kind == KIND_UNIFORM ? SLOT_FIRST | SLOT_SECOND | SLOT_THIRD : 0;
    case OPERATION_IADD3:
        return SLOT_FIRST | SLOT_SECOND | SLOT_THIRD;
    case OPERATION_IMAD:
    case OPERATION_IMAD_WIDE: {
        bool is_times_one =
            encoding_form(encoding) == FORM_IMMEDIATE && encoding_immediate(encoding) == 1;
        return SLOT_THIRD | (is_times_one ? SLOT_FIRST : 0);
    }
    default:
        return 0;
    }
}

static bool has_result(const struct opcode *opcode)
{
    switch (opcode->kind) {
    case KIND_MOVE:
    case KIND_INTEGER:
    case KIND_UNIFORM:
    case KIND_FP16:
    case KIND_FP32:
        return !g_str_has_suffix(opcode->name, "SETP") && !strstr(opcode->name, "PLOP");
    case KIND_INTEGER_MULTIPLY:
    case KIND_CONVERSION:
    case KIND_GLOBAL_LOAD:
    case KIND_GENERIC_LOAD:
    case KIND_SHARED_LOAD:
    case KIND_LOCAL_LOAD:
    case KIND_CONSTANT_LOAD:
    case KIND_WARP:
        return true;
    default:
        return false;
    }
}

static uint32_t any_register(unsigned number, bool is_uniform, int arch)
{
    if (is_uniform)
        return uniform_register(number, arch);
    return number == ZERO_REGISTER ? NO_REGISTER : number;
}

struct sum_operands operands_of_sum(struct encoding encoding, const struct opcode *opcode, int arch)
{
    struct sum_operands sum = {NO_REGISTER, {NO_REGISTER, NO_REGISTER, NO_REGISTER}, NO_REGISTER};
    if (!has_result(opcode))
        return sum;
    bool is_load = opcode->kind == KIND_CONSTANT_LOAD;
    bool is_uniform =
        opcode->kind == KIND_UNIFORM || (is_load && bit_field(encoding.low, 0, 12) != OPCODE_LDC);
    sum.result = any_register(encoding_result(encoding), is_uniform, arch);
    sum.adds_constant = is_load;
    sum.adds_immediate = operands_is_immediate_move(encoding);
    if (is_load || sum.adds_immediate)
        return sum;

    unsigned operation = encoding_operation(encoding) - (is_uniform ? UNIFORM_TWIN : 0);
    unsigned added = added_slots(encoding, operation, opcode->kind), form = encoding_form(encoding);
    /* Bits 32 to 63 hold the one operand that need not be a register: the second or the third. */
    bool is_third_free = (form == FORM_THIRD_IMMEDIATE || form == FORM_THIRD_CONSTANT ||
                          form == FORM_THIRD_UNIFORM) &&
                         (added & SLOT_THIRD);
    bool is_immediate =
        form == FORM_IMMEDIATE || form == FORM_THIRD_IMMEDIATE ||
        (arch >= FIRST_ARCH_WITHOUT_CONSTANT_OPERANDS && form == FORM_THIRD_CONSTANT);
    bool is_constant = !is_immediate && (form == FORM_CONSTANT || form == FORM_THIRD_CONSTANT);
    uint32_t first = any_register(encoding_first_source(encoding), is_uniform, arch);
    if (added & SLOT_FIRST)
        sum.terms[0] = first;
    else if ((added && operation != OPERATION_MOV) || operation == OPERATION_SHF ||
             (operation == OPERATION_LOP3 && bit_field(encoding.high, 8, 8) == TRUTH_TABLE_OF_AND))
        sum.scaled = first;
    if (added & (is_third_free ? SLOT_THIRD : SLOT_SECOND)) {
        sum.adds_immediate = is_immediate;
        sum.adds_constant = is_constant;
        if (!is_immediate && !is_constant)
            sum.terms[1] = any_register(bit_field(encoding.low, 32, 8),
                                        is_uniform || form >= FORM_UNIFORM, arch);
    }
    if (added & (is_third_free ? SLOT_SECOND : SLOT_THIRD))
        sum.terms[2] = any_register(bit_field(encoding.high, 0, 8), is_uniform, arch);
    sum.is_sum = added != 0 || (bit_field(encoding.low, 0, 12) == OPCODE_CS2R &&
                                bit_field(encoding.high, 8, 8) == ZERO_REGISTER);
    sum.chooses = operation == OPERATION_SEL;
    if (added && !sum.chooses && operation != OPERATION_MOV && operation != OPERATION_LEA)
        sum.negates = bit_field(encoding.high, 8, 1) || bit_field(encoding.high, 11, 1) ||
                      (bit_field(encoding.low, 63, 1) && !sum.adds_immediate);
    sum.negates |= operation == OPERATION_LEA && bit_field(encoding.high, 8, 1);
    return sum;
}
