#include "lib/code/blocks.h"

static bool ends_block(const struct instruction *instruction)
{
    return instruction->kind >= KIND_BRANCH && instruction->kind != KIND_CALL;
}

static bool goes_on(const struct instruction *last)
{
    return !ends_block(last) || last->traits & (TRAIT_GUARDED | TRAIT_LISTED_AS_CALL);
}

/* Padding is a branch to itself, and then NOPs. */
static bool is_padding(const struct routine *routine, const struct block *block)
{
    const struct instruction *first = &routine->instructions[block->first];
    return first->kind == KIND_NOP || (first->kind == KIND_BRANCH && first->target == block->first);
}

/* Code after an indirect branch that no earlier code leads to is one of its cases. */
static void link_cases(const struct routine *routine, struct blocks blocks)
{
    g_autofree bool *is_entered = g_new0(bool, blocks.count);
    uint32_t last = NO_INDEX;
    for (uint32_t i = 0; i < blocks.count; i++) {
        const struct block *block = &blocks.all[i];
        const struct instruction *end = &routine->instructions[block->end - 1];
        bool is_case = last != NO_INDEX && !is_entered[i] && !is_padding(routine, block);
        if (is_case)
            blocks.all[last].edges[EDGE_CASE] = i;
        if (is_case || (end->kind == KIND_BRANCH && end->traits & TRAIT_INDIRECT))
            last = i;
        for (int edge = 0; edge < EDGE_CASE; edge++)
            if (block->edges[edge] != NO_INDEX)
                is_entered[block->edges[edge]] = true;
    }
}

/* Sets `numbers` to 1 at the first instruction of each block, and counts those. */
static uint32_t mark_starts(const struct routine *routine, uint32_t *numbers)
{
    uint32_t count = numbers[0] = 1;
    numbers[routine->instruction_count] = 1;
    for (uint32_t i = 0; i < routine->instruction_count; i++) {
        const struct instruction *instruction = &routine->instructions[i];
        if (!ends_block(instruction))
            continue;
        count += !numbers[i + 1];
        numbers[i + 1] = 1;
        if (instruction->target != NO_INDEX) {
            count += !numbers[instruction->target];
            numbers[instruction->target] = 1;
        }
    }
    return count;
}

struct blocks blocks_find(const struct routine *routine)
{
    g_autofree uint32_t *numbers = g_new0(uint32_t, routine->instruction_count + 1);
    struct blocks blocks = {.count = mark_starts(routine, numbers)};
    blocks.all = g_new0(struct block, blocks.count);
    for (uint32_t number = 0, first = 0; number < blocks.count; number++) {
        uint32_t end = first + 1;
        while (!numbers[end])
            end++;
        numbers[first] = number;
        blocks.all[number] = (struct block){first, end, {NO_INDEX, NO_INDEX, NO_INDEX}, NO_INDEX};
        first = end;
    }
    bool has_cases = false;
    for (uint32_t i = 0; i < blocks.count; i++) {
        const struct instruction *last = &routine->instructions[blocks.all[i].end - 1];
        if (goes_on(last) && i + 1 < blocks.count)
            blocks.all[i].edges[EDGE_NEXT] = i + 1;
        if (last->kind == KIND_BRANCH && last->target != NO_INDEX)
            blocks.all[i].edges[EDGE_TARGET] = numbers[last->target];
        has_cases |= last->kind == KIND_BRANCH && last->traits & TRAIT_INDIRECT;
    }
    if (has_cases)
        link_cases(routine, blocks);
    return blocks;
}
