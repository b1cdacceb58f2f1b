#include "lib/code/instruction.h"

#include "lib/code/encoding.h"
#include "lib/code/opcodes.h"

#define FORM_REGISTERS 1
#define FORMAT_FP64 3

enum branch_condition {
    BRANCH_PLAIN,
    BRANCH_UNIFORM,
    BRANCH_IF_DIVERGED,
    BRANCH_IF_CONVERGED,
};

bool instruction_arch_is_known(int arch)
{
    return opcodes_of(arch);
}

const char *instruction_name(const struct instruction *instruction, int arch)
{
    const struct opcode *opcodes = opcodes_of(arch);
    return opcodes ? opcodes[instruction->opcode % OPERATION_COUNT].name : NULL;
}

static uint8_t atomic_bytes(struct encoding encoding, int arch)
{
    static const uint8_t before_sm_90[] = {4, 4, 8, 4, 4, 8, 8, 0};
    static const uint8_t integers[] = {4, 4, 8, 8, 16, 0, 0, 0};
    return (arch < 90 ? before_sm_90 : integers)[bit_field(encoding.high, 9, 3)];
}

static uint8_t float_atomic_bytes(struct encoding encoding)
{
    static const uint8_t bytes[] = {4, 8, 16, 4, 8, 16, 0, 0, 0, 4, 8, 16, 4, 8, 16, 8};
    return bytes[bit_field(encoding.high, 9, 4)];
}

static bool is_read_only(struct encoding encoding, int arch)
{
    return arch < 80 ? bit_field(encoding.high, 15, 2) == 0 : bit_field(encoding.high, 13, 4) == 4;
}

static uint16_t function_traits(struct encoding encoding)
{
    static const uint16_t traits[16] = {[4] = TRAIT_RECIPROCAL,
                                        [5] = TRAIT_ROOT,
                                        [6] = TRAIT_RECIPROCAL,
                                        [7] = TRAIT_ROOT,
                                        [8] = TRAIT_ROOT};
    return traits[bit_field(encoding.high, 10, 4)];
}

/* In instructions, from the one that follows. */
static int64_t branch_distance(struct encoding encoding, int arch)
{
    int64_t upper = (int32_t)encoding_immediate(encoding) & ~INT64_C(3);
    int64_t bytes = arch >= 90 ? upper * 256 + (int64_t)encoding_result(encoding) * 4 : upper;
    return bytes / INSTRUCTION_BYTES;
}

static void decode_target(struct encoding encoding, int arch, uint32_t index,
                          struct instruction *out)
{
    bool is_call = out->kind == KIND_CALL;
    if (is_call && encoding_form(encoding) != FORM_IMMEDIATE) {
        out->traits |= TRAIT_INDIRECT;
        return;
    }
    /* A distance that leads before the first instruction wraps around. */
    out->target = (uint32_t)(index + 1 + branch_distance(encoding, arch));
    unsigned condition = is_call ? BRANCH_PLAIN : bit_field(encoding.low, 32, 2);
    if (condition == BRANCH_IF_DIVERGED)
        out->traits |= TRAIT_DIVERGENT;
    if (condition == BRANCH_IF_CONVERGED)
        out->traits |= TRAIT_CONVERGENT;
    if (condition >= BRANCH_IF_DIVERGED || encoding_form(encoding) != FORM_IMMEDIATE ||
        bit_field(encoding.high, 23, 4) != ALWAYS)
        out->traits |= TRAIT_GUARDED;
}

static void decode_uniform_load(struct encoding encoding, struct instruction *out)
{
    bool is_32_bytes = encoding_form(encoding) == FORM_REGISTERS;
    out->bytes = is_32_bytes ? 32 : encoding_access_bytes(encoding);
    if (is_32_bytes || encoding_form(encoding) == FORM_IMMEDIATE) {
        out->kind = KIND_GLOBAL_LOAD;
        out->traits |= TRAIT_READ_ONLY;
    }
}

static void decode_detail(enum opcode_detail detail, struct encoding encoding, int arch,
                          uint32_t index, struct instruction *out)
{
    switch (detail) {
    case DETAIL_GLOBAL_LOAD:
        out->traits |= is_read_only(encoding, arch) ? TRAIT_READ_ONLY : 0;
        G_GNUC_FALLTHROUGH;
    case DETAIL_WIDTH:
        out->bytes = encoding_access_bytes(encoding);
        break;
    case DETAIL_WIDTH_32:
        out->bytes = 32;
        break;
    case DETAIL_COPY_WIDTH:
        out->bytes = 4 << bit_field(encoding.high, 10, 2);
        break;
    case DETAIL_UNIFORM_LOAD:
        decode_uniform_load(encoding, out);
        break;
    case DETAIL_MATRICES:
        out->bytes = 4 << bit_field(encoding.high, 8, 2);
        break;
    case DETAIL_ATOMIC:
        out->bytes = atomic_bytes(encoding, arch);
        break;
    case DETAIL_FLOAT_ATOMIC:
        out->bytes = float_atomic_bytes(encoding);
        break;
    case DETAIL_FUNCTION:
        out->traits |= function_traits(encoding);
        break;
    case DETAIL_WIDE_SOURCE:
    case DETAIL_WIDE_RESULT:
        if (bit_field(encoding.high, detail == DETAIL_WIDE_SOURCE ? 20 : 11, 2) == FORMAT_FP64)
            out->kind = KIND_FP64_CONVERSION;
        break;
    case DETAIL_TARGET:
        decode_target(encoding, arch, index, out);
        break;
    case DETAIL_NONE:
        break;
    }
}

uint64_t instructions_decode(const char *bytes, uint32_t count, int arch, struct instruction *out)
{
    const struct opcode *opcodes = opcodes_of(arch);
    uint64_t kinds = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct encoding encoding = encoding_at(bytes, i);
        const struct opcode *opcode = &opcodes[encoding_operation(encoding)];
        out[i] = (struct instruction){
            .opcode = bit_field(encoding.low, 0, 12),
            .traits = opcode->traits | (encoding_guard(encoding) != ALWAYS) * TRAIT_GUARDED |
                      ((encoding.high & opcode->modifier_bits) != 0) * opcode->modifier_trait,
            .kind = opcode->kind,
            .loop = NO_INDEX,
            .target = NO_INDEX,
        };
        if (opcode->detail)
            decode_detail(opcode->detail, encoding, arch, i, &out[i]);
        kinds |= KIND_BIT(out[i].kind);
    }
    return kinds;
}

void instruction_settle_branch(struct instruction *instruction, uint32_t count)
{
    if (instruction->kind == KIND_CALL && instruction->target > 0 && instruction->target < count) {
        instruction->kind = KIND_BRANCH;
        instruction->traits |= TRAIT_LISTED_AS_CALL;
    } else if (instruction->kind == KIND_BRANCH && instruction->target >= count) {
        instruction->target = NO_INDEX;
    }
}
