#include "lib/input/binary/saved_registers.h"

#include "lib/code/stack_access.h"

#define MAX_INSTRUCTIONS_BEFORE_FRAME 8
#define REGISTER_BYTES 4
#define REGISTER_COUNT 256
#define SLOT_COUNT 300 /* all registers and convergence barriers */

/* What happens to four bytes near the top of the frame, where the saved registers lie in a row. */
struct slot {
    unsigned stores, loads;
    uint8_t saved_register;
    bool holds_barrier;
    bool is_misused; /* by a marked spill, another width, or a load into another register */
};

int32_t saved_registers_frame(const struct cubin_function *function, int arch)
{
    int32_t bytes = 0;
    uint64_t at = instruction_first(function->start, arch);
    for (int i = 0; i < MAX_INSTRUCTIONS_BEFORE_FRAME && at < function->end && !bytes; i++) {
        bytes = instruction_read_frame(function->code, at, arch);
        at = instruction_next(at, arch);
    }
    return bytes;
}

/* The number of the slot that the instruction stores or loads, from the top; else SLOT_COUNT. */
static size_t find_slot(const struct cubin_function *function, uint64_t offset, int arch,
                        int32_t frame_bytes, struct access *access)
{
    if (!instruction_read_access(function->code, offset, arch, access) || access->is_shared ||
        access->address_register != STACK_POINTER_REGISTER ||
        access->displacement >= (uint32_t)frame_bytes)
        return SLOT_COUNT;
    return MIN((frame_bytes - 1 - access->displacement) / REGISTER_BYTES, SLOT_COUNT);
}

static void watch_slots(const struct cubin_function *function, int arch, int32_t frame_bytes,
                        struct slot *slots)
{
    bool holds_barrier[REGISTER_COUNT] = {false};
    struct access access;
    for (uint64_t at = instruction_first(function->start, arch); at < function->end;
         at = instruction_next(at, arch)) {
        uint8_t target;
        if (instruction_read_barrier_copy(function->code, at, arch, &target))
            holds_barrier[target] = true;
        struct slot *slot = &slots[find_slot(function, at, arch, frame_bytes, &access)];
        if (slot == &slots[SLOT_COUNT])
            continue;
        if (access.is_store) {
            slot->saved_register = access.value_register;
            slot->holds_barrier = holds_barrier[access.value_register];
            holds_barrier[access.value_register] = false;
        }
        slot->stores += access.is_store;
        slot->loads += !access.is_store;
        slot->is_misused |= access.bytes != REGISTER_BYTES ||
                            (!slot->holds_barrier && access.value_register != slot->saved_register);
    }
    for (guint i = 0; function->spills && i < function->spills->len; i++) {
        uint32_t at = g_array_index(function->spills, struct spill, i).offset;
        slots[find_slot(function, at, arch, frame_bytes, &access)].is_misused = true;
    }
}

/* The lower registers hold arguments and scratch values, which need not be kept for the caller. */
static bool is_save(const struct slot *slot)
{
    return slot->stores == 1 && slot->loads > 0 && !slot->is_misused &&
           (slot->holds_barrier || slot->saved_register == 2 || slot->saved_register >= 16);
}

void saved_registers_add(struct cubin_function *function, int arch, int32_t frame_bytes)
{
    struct slot slots[SLOT_COUNT + 1] = {0};
    watch_slots(function, arch, frame_bytes, slots);
    size_t end = 0;
    /* The frame is rounded up, which leaves a gap at its top. */
    while (end < SLOT_COUNT && slots[end].stores + slots[end].loads == 0)
        end++;
    while (end < SLOT_COUNT && is_save(&slots[end]))
        end++;
    struct access access;
    for (uint64_t at = instruction_first(function->start, arch); at < function->end;
         at = instruction_next(at, arch))
        if (find_slot(function, at, arch, frame_bytes, &access) < end)
            cubin_function_add_spill(function, (struct spill){at, access.bytes, access.is_store});
}
