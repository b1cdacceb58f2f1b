#include "lib/code/hot_paths.h"

#include "lib/code/encoding.h"

/* A call in a longer block is no short detour: the work around it is the block's purpose. */
#define LONGEST_DETOUR 64

/* sinf(), cosf() and tanf() compare their argument with a limit, and reduce a larger one in a long
 * stretch of inline code, with a loop, local memory and FP64. */
#define OPCODE_COMPARE_WITH_IMMEDIATE 0x80b
#define OPCODE_UNIFORM_COMPARE_WITH_IMMEDIATE 0x853
#define TRIGONOMETRIC_LIMIT 0x47ce4780 /* 105615.0f */
#define MOST_BLOCKS_TO_BRANCH 3

#define COMPARE_GREATER 4 /* set in "greater" and "greater or equal" */

struct path_search {
    const struct routine *routine;
    const char *bytes;
    struct blocks blocks;
    bool *is_rare;
    uint8_t *rare_edge; /* enum edge plus 1, or 0 */
};

/* Finds the branch on the comparison's result, and marks the way of a large argument. */
static void mark_large_argument(const struct path_search *search, uint32_t block, uint32_t index)
{
    struct encoding compare = encoding_at(search->bytes, index);
    unsigned predicate = bit_field(compare.high, 17, 3);
    bool is_true_if_large = bit_field(compare.high, 12, 3) & COMPARE_GREATER;
    bool is_uniform = bit_field(compare.low, 0, 12) == OPCODE_UNIFORM_COMPARE_WITH_IMMEDIATE;
    for (uint32_t i = block; i < MIN(block + MOST_BLOCKS_TO_BRANCH, search->blocks.count); i++) {
        uint32_t last = search->blocks.all[i].end - 1;
        struct encoding branch = encoding_at(search->bytes, last);
        unsigned guard = is_uniform ? bit_field(branch.low, 24, 4) : encoding_guard(branch);
        if (search->routine->instructions[last].kind != KIND_BRANCH || guard % 8 != predicate)
            continue;
        bool is_taken_if_large = is_true_if_large == (guard < 8);
        search->rare_edge[i] = 1 + (is_taken_if_large ? EDGE_TARGET : EDGE_NEXT);
        return;
    }
}

static bool compares_with_limit(const struct path_search *search, uint32_t index)
{
    unsigned opcode = search->routine->instructions[index].opcode;
    return (opcode == OPCODE_COMPARE_WITH_IMMEDIATE ||
            opcode == OPCODE_UNIFORM_COMPARE_WITH_IMMEDIATE) &&
           encoding_immediate(encoding_at(search->bytes, index)) == TRIGONOMETRIC_LIMIT;
}

static void mark_rare(const struct path_search *search, uint32_t number)
{
    const struct block *block = &search->blocks.all[number];
    const struct instruction *instructions = search->routine->instructions;
    for (uint32_t i = block->first; i < block->end; i++) {
        if ((instructions[i].traits & (TRAIT_COLD | TRAIT_GUARDED)) == TRAIT_COLD)
            search->is_rare[number] = block->end - block->first <= LONGEST_DETOUR;
        else if (compares_with_limit(search, i))
            mark_large_argument(search, number, i);
    }
    const struct instruction *last = &instructions[block->end - 1];
    if (last->kind == KIND_TRAP && !(last->traits & TRAIT_GUARDED))
        search->is_rare[number] = true;
    if (last->traits & (TRAIT_DIVERGENT | TRAIT_CONVERGENT))
        search->rare_edge[number] = 1 + (last->traits & TRAIT_DIVERGENT ? EDGE_TARGET : EDGE_NEXT);
}

static bool is_usual(const struct path_search *search, uint32_t block, int edge)
{
    uint32_t next = search->blocks.all[block].edges[edge];
    return next != NO_INDEX && !search->is_rare[next] && search->rare_edge[block] != 1 + edge;
}

/* Rare code is cold only if there is a way around it. */
static bool has_usual_way(const struct path_search *search, uint32_t block)
{
    uint8_t last_kind = search->routine->instructions[search->blocks.all[block].end - 1].kind;
    return is_usual(search, block, EDGE_NEXT) || is_usual(search, block, EDGE_TARGET) ||
           last_kind == KIND_EXIT || last_kind == KIND_RETURN;
}

void hot_paths_find(const struct routine *routine, const char *bytes, struct blocks blocks)
{
    g_autofree bool *is_rare = g_new0(bool, blocks.count);
    g_autofree uint8_t *rare_edge = g_new0(uint8_t, blocks.count);
    struct path_search search = {routine, bytes, blocks, is_rare, rare_edge};
    for (uint32_t i = 0; i < blocks.count; i++)
        mark_rare(&search, i);

    g_autofree uint32_t *pending = g_new(uint32_t, blocks.count);
    uint32_t pending_count = 1;
    pending[0] = 0;
    blocks.all[0].is_hot = true;
    while (pending_count > 0) {
        uint32_t block = pending[--pending_count];
        bool has_choice = has_usual_way(&search, block);
        for (int edge = 0; edge < EDGE_COUNT; edge++) {
            uint32_t next = blocks.all[block].edges[edge];
            if (next == NO_INDEX || blocks.all[next].is_hot ||
                (has_choice && edge != EDGE_CASE && !is_usual(&search, block, edge)))
                continue;
            blocks.all[next].is_hot = true;
            pending[pending_count++] = next;
        }
    }
}
