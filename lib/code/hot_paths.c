#include "lib/code/hot_paths.h"

#include "lib/code/encoding.h"

/* A call in a longer block is no short detour: the work around it is the block's purpose. */
#define LONGEST_DETOUR 64

/* sinf(), cosf() and tanf() compare their argument with a limit, and reduce a larger one in a long
 * stretch of inline code. That has a loop, perhaps over local memory, and ends by scaling a 64-bit
 * integer in FP64. The comparison may be far away, and serve several such stretches. */
#define TRIGONOMETRIC_LIMIT 0x47ce4780 /* 105615.0f */
#define LONGEST_REDUCTION 256
#define OPERATION_DMUL 0x028
#define OPERATION_WIDE_I2F 0x112
#define OPERATION_WIDE_F2F 0x110
#define FORMAT_64_BITS 3

struct path_search {
    const struct routine *routine;
    const char *bytes;
    struct blocks blocks;
    bool *is_rare;
    uint8_t *rare_edge; /* enum edge plus 1, or 0 */
    bool has_sought_limit, has_limit;
};

static bool has_trigonometric_limit(const struct path_search *search)
{
    for (uint32_t i = 0; i < search->routine->instruction_count; i++)
        if (encoding_immediate(encoding_at(search->bytes, i)) == TRIGONOMETRIC_LIMIT)
            return true;
    return false;
}

static bool ends_reduction(const struct path_search *search, const struct block *block)
{
    static const unsigned steps[] = {OPERATION_WIDE_I2F, OPERATION_DMUL, OPERATION_WIDE_F2F};
    size_t found = 0;
    for (uint32_t i = block->first; i < block->end && found < G_N_ELEMENTS(steps); i++) {
        struct encoding encoding = encoding_at(search->bytes, i);
        found += encoding_operation(encoding) == steps[found] &&
                 (found > 0 || bit_field(encoding.high, 20, 2) == FORMAT_64_BITS);
    }
    return found == G_N_ELEMENTS(steps);
}

static bool stays_within(const struct block *block, uint32_t first, uint32_t last)
{
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        if (block->edges[edge] != NO_INDEX &&
            (block->edges[edge] < first || block->edges[edge] > last))
            return false;
    return block->edges[EDGE_NEXT] != NO_INDEX;
}

/* The stretch starts after the last branch that leads around its end. */
static void mark_reduction(const struct path_search *search, uint32_t last)
{
    const struct block *all = search->blocks.all;
    uint32_t first = last;
    while (first > 0 && all[last].end - all[first].first <= LONGEST_REDUCTION &&
           stays_within(&all[first - 1], first - 1, last))
        first--;
    for (uint32_t i = first; i <= last && all[last].end - all[first].first <= LONGEST_REDUCTION;
         i++)
        search->is_rare[i] = true;
}

static void mark_rare(struct path_search *search, uint32_t number)
{
    const struct block *block = &search->blocks.all[number];
    const struct instruction *instructions = search->routine->instructions;
    bool has_fp64 = false;
    bool may_be_rare =
        search->routine->kinds & (KIND_BIT(KIND_CALL) | KIND_BIT(KIND_FP64_CONVERSION));
    for (uint32_t i = block->first; may_be_rare && i < block->end; i++) {
        if ((instructions[i].traits & (TRAIT_COLD | TRAIT_GUARDED)) == TRAIT_COLD)
            search->is_rare[number] = block->end - block->first <= LONGEST_DETOUR;
        has_fp64 |= instructions[i].kind == KIND_FP64_CONVERSION;
    }
    if (has_fp64 && ends_reduction(search, block)) {
        if (!search->has_sought_limit)
            search->has_limit = has_trigonometric_limit(search);
        search->has_sought_limit = true;
        if (search->has_limit)
            mark_reduction(search, number);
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
