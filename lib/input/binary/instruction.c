#include "lib/input/binary/instruction.h"

#include "lib/input/binary/elf_file.h"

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

static uint32_t bits(uint64_t word, int first, int count)
{
    return (uint32_t)(word >> first & ((UINT64_C(1) << count) - 1));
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
    uint32_t opcode = bits(word, 51, 13);
    *access = (struct access){.is_store = opcode == NARROW_STORE_LOCAL,
                              .bytes = access_bytes[bits(word, 48, 3)],
                              .value_register = bits(word, 0, 8),
                              .address_register = bits(word, 8, 8),
                              .displacement = bits(word, 20, 24)};
    return access->is_store || opcode == NARROW_LOAD_LOCAL;
}

bool instruction_read_access(struct span code, uint64_t offset, int arch, struct access *access)
{
    uint64_t word = span_number(code, offset, 8);
    if (arch < FIRST_WIDE_ARCH)
        return arch >= FIRST_NARROW_ARCH && read_narrow_access(word, access);
    uint32_t opcode = bits(word, 0, 12);
    bool is_store = opcode == WIDE_STORE_LOCAL || opcode == WIDE_STORE_SHARED;
    if (!is_store && opcode != WIDE_LOAD_LOCAL && opcode != WIDE_LOAD_SHARED)
        return false;
    *access =
        (struct access){.is_store = is_store,
                        .is_shared = opcode == WIDE_STORE_SHARED || opcode == WIDE_LOAD_SHARED,
                        .bytes = access_bytes[bits(span_number(code, offset + 8, 8), 9, 3)],
                        .value_register = bits(word, is_store ? 32 : 16, 8),
                        .address_register = bits(word, 24, 8),
                        .displacement = bits(word, 40, 24)};
    return true;
}

int32_t instruction_read_frame(struct span code, uint64_t offset, int arch)
{
    uint64_t word = span_number(code, offset, 8);
    bool is_wide = arch >= FIRST_WIDE_ARCH;
    uint32_t opcode = bits(word, is_wide ? 0 : 52, 12);
    bool adds = is_wide ? opcode == WIDE_IADD3 || opcode == WIDE_IADD || opcode == WIDE_VIADD
                        : opcode == NARROW_IADD32I;
    int registers = is_wide ? 16 : 0;
    if (!adds || bits(word, registers, 8) != STACK_POINTER_REGISTER ||
        bits(word, registers + 8, 8) != STACK_POINTER_REGISTER)
        return 0;
    uint32_t lowered = 0 - bits(word, is_wide ? 32 : 20, 32);
    return lowered <= INT32_MAX ? (int32_t)lowered : 0;
}

bool instruction_read_barrier_copy(struct span code, uint64_t offset, int arch, uint8_t *target)
{
    uint64_t word = span_number(code, offset, 8);
    *target = bits(word, 16, 8);
    return arch >= FIRST_WIDE_ARCH && bits(word, 0, 12) == WIDE_BARRIER_TO_REGISTER;
}
