#include "lib/code/stack_access.h"

#include "lib/code/encoding.h"

#define FIRST_NARROW_ARCH 50 /* instructions of 8 bytes */
#define FIRST_WIDE_ARCH 70   /* of 16 */
#define NARROW_GROUP_BYTES 32

enum opcode {
    WIDE_BARRIER_TO_REGISTER = 0x355,
    WIDE_STORE_LOCAL = 0x387,
    WIDE_STORE_SHARED = 0x388,
    WIDE_LOAD_LOCAL = 0x983,
    WIDE_LOAD_SHARED = 0x984,
    WIDE_IADD3 = 0x810,
    WIDE_IADD = 0x835,
    WIDE_VIADD = 0x836,
    NARROW_LOAD_LOCAL = 0x1de8,
    NARROW_STORE_LOCAL = 0x1dea,
    NARROW_IADD32I = 0x1c0,
};

static const uint8_t access_bytes[] = {1, 1, 2, 2, 4, 8, 16, 16};

/* 0 if it does not lie within the code. */
static uint64_t word_at(struct span code, uint64_t offset)
{
    uint64_t word = 0;
    if (offset < span_length(code) && span_length(code) - offset >= sizeof word)
        memcpy(&word, code.at + offset, sizeof word);
    return GUINT64_FROM_LE(word);
}

uint64_t instruction_first(uint64_t offset, int arch)
{
    return arch < FIRST_WIDE_ARCH && offset % NARROW_GROUP_BYTES == 0 ? offset + 8 : offset;
}

uint64_t instruction_next(uint64_t offset, int arch)
{
    return instruction_first(offset + (arch < FIRST_WIDE_ARCH ? 8 : 16), arch);
}

static bool read_narrow_access(uint64_t word, struct access *access)
{
    uint32_t opcode = bit_field(word, 51, 13);
    *access = (struct access){.is_store = opcode == NARROW_STORE_LOCAL,
                              .bytes = access_bytes[bit_field(word, 48, 3)],
                              .value_register = bit_field(word, 0, 8),
                              .address_register = bit_field(word, 8, 8),
                              .displacement = bit_field(word, 20, 24)};
    return access->is_store || opcode == NARROW_LOAD_LOCAL;
}

bool instruction_read_access(struct span code, uint64_t offset, int arch, struct access *access)
{
    uint64_t word = word_at(code, offset);
    if (arch < FIRST_WIDE_ARCH)
        return arch >= FIRST_NARROW_ARCH && read_narrow_access(word, access);
    uint32_t opcode = bit_field(word, 0, 12);
    bool is_store = opcode == WIDE_STORE_LOCAL || opcode == WIDE_STORE_SHARED;
    if (!is_store && opcode != WIDE_LOAD_LOCAL && opcode != WIDE_LOAD_SHARED)
        return false;
    *access =
        (struct access){.is_store = is_store,
                        .is_shared = opcode == WIDE_STORE_SHARED || opcode == WIDE_LOAD_SHARED,
                        .bytes = access_bytes[bit_field(word_at(code, offset + 8), 9, 3)],
                        .value_register = bit_field(word, is_store ? 32 : 16, 8),
                        .address_register = bit_field(word, 24, 8),
                        .displacement = bit_field(word, 40, 24)};
    return true;
}

int32_t instruction_read_frame(struct span code, uint64_t offset, int arch)
{
    uint64_t word = word_at(code, offset);
    bool is_wide = arch >= FIRST_WIDE_ARCH;
    uint32_t opcode = bit_field(word, is_wide ? 0 : 52, 12);
    bool adds = is_wide ? opcode == WIDE_IADD3 || opcode == WIDE_IADD || opcode == WIDE_VIADD
                        : opcode == NARROW_IADD32I;
    int registers = is_wide ? 16 : 0;
    if (!adds || bit_field(word, registers, 8) != STACK_POINTER_REGISTER ||
        bit_field(word, registers + 8, 8) != STACK_POINTER_REGISTER)
        return 0;
    uint32_t lowered = 0 - bit_field(word, is_wide ? 32 : 20, 32);
    return lowered <= INT32_MAX ? (int32_t)lowered : 0;
}

bool instruction_read_barrier_copy(struct span code, uint64_t offset, int arch, uint8_t *target)
{
    uint64_t word = word_at(code, offset);
    *target = bit_field(word, 16, 8);
    return arch >= FIRST_WIDE_ARCH && bit_field(word, 0, 12) == WIDE_BARRIER_TO_REGISTER;
}
