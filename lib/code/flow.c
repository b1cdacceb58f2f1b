#include "lib/code/flow.h"

#include "lib/code/hot_paths.h"
#include "lib/code/loops.h"

void flow_analyze(struct routine *routine, const char *bytes)
{
    if (routine->instruction_count == 0)
        return;
    struct blocks blocks = blocks_find(routine);
    hot_paths_find(routine, bytes, blocks);
    loops_find(routine, blocks);
    for (const struct block *block = blocks.all; block < blocks.all + blocks.count; block++) {
        if (block->is_hot && block->loop == NO_INDEX)
            continue;
        uint8_t depth = block->loop == NO_INDEX ? 0 : routine->loops[block->loop].depth;
        for (uint32_t i = block->first; i < block->end; i++) {
            routine->instructions[i].loop = block->loop;
            routine->instructions[i].depth = depth;
            routine->instructions[i].traits |= block->is_hot ? 0 : TRAIT_COLD;
        }
    }
    g_free(blocks.all);
}

struct routine flow_decode_alone(struct span code, int arch)
{
    struct routine routine = {.role = ROLE_FUNCTION};
    if (!instruction_arch_is_known(arch))
        return routine;
    routine.instruction_count = (uint32_t)(span_length(code) / INSTRUCTION_BYTES);
    routine.instructions = g_new(struct instruction, routine.instruction_count);
    routine.kinds =
        instructions_decode(code.at, routine.instruction_count, arch, routine.instructions);
    for (uint32_t i = 0; i < routine.instruction_count; i++)
        instruction_settle_branch(&routine.instructions[i], routine.instruction_count);
    flow_analyze(&routine, code.at);
    return routine;
}

void routine_clear(struct routine *routine)
{
    g_clear_pointer(&routine->instructions, g_free);
    g_clear_pointer(&routine->loops, g_free);
    routine->loop_count = 0;
}
