#include "lib/code/loops.h"

/* A branch that leads backwards need not close a loop: rare paths are placed last, and return to
 * the code before them. So this is Havlak's method. A depth-first search finds the edges that lead
 * back to an ancestor, which is a loop's head. From the innermost loop outwards, whatever reaches
 * such an edge is then merged into its head. */

/* An edge into the middle of a loop is handed on to the loops around it, but only so often, so that
 * the work stays in proportion to the code. */
#define MOST_HANDOVERS 8

struct node {
    uint32_t order;      /* of its visit, from 1 */
    uint32_t last_order; /* of its last descendant */
    uint32_t parent;     /* in the search */
    uint32_t arrivals;   /* the first edge that leads here */
    uint32_t merged;     /* the head that it was merged into, or itself */
    uint32_t head;       /* of the loop around it */
    uint8_t edges_tried;
    bool is_head;
};

/* Its number is that of the block it leaves times EDGE_COUNT, plus its enum edge. */
struct arrival {
    uint32_t next;
    uint8_t handovers;
};

struct loop_search {
    struct blocks blocks;
    struct node *nodes;
    struct arrival *arrivals;
    uint32_t *visits; /* blocks by their order */
    uint32_t visit_count;
    uint32_t *pending;
    uint32_t pending_count;
};

static void add_arrival(struct loop_search *search, uint32_t block, uint32_t edge)
{
    search->arrivals[edge].next = search->nodes[block].arrivals;
    search->nodes[block].arrivals = edge;
}

static uint32_t enter(struct loop_search *search, uint32_t block, uint32_t parent)
{
    search->visits[search->visit_count++] = block;
    search->nodes[block] = (struct node){.order = search->visit_count,
                                         .parent = parent,
                                         .arrivals = NO_INDEX,
                                         .merged = block,
                                         .head = NO_INDEX};
    return block;
}

static void visit_blocks(struct loop_search *search)
{
    for (uint32_t block = enter(search, 0, NO_INDEX); block != NO_INDEX;) {
        struct node *node = &search->nodes[block];
        if (node->edges_tried == EDGE_COUNT) {
            node->last_order = search->visit_count;
            block = node->parent;
            continue;
        }
        uint32_t edge = block * EDGE_COUNT + node->edges_tried;
        uint32_t next = search->blocks.all[block].edges[node->edges_tried++];
        if (next == NO_INDEX)
            continue;
        if (search->nodes[next].order == 0)
            block = enter(search, next, block);
        add_arrival(search, next, edge);
    }
}

static bool descends(const struct loop_search *search, uint32_t block, uint32_t ancestor)
{
    uint32_t order = search->nodes[block].order;
    return order >= search->nodes[ancestor].order && order <= search->nodes[ancestor].last_order;
}

static uint32_t outermost(struct loop_search *search, uint32_t block)
{
    struct node *nodes = search->nodes;
    while (nodes[block].merged != block)
        block = nodes[block].merged = nodes[nodes[block].merged].merged;
    return block;
}

static void merge(struct loop_search *search, uint32_t block, uint32_t head)
{
    block = outermost(search, block);
    if (block == head)
        return;
    search->nodes[block].merged = search->nodes[block].head = head;
    search->pending[search->pending_count++] = block;
}

static void gather_loop(struct loop_search *search, uint32_t head)
{
    for (uint32_t edge = search->nodes[head].arrivals; edge != NO_INDEX;
         edge = search->arrivals[edge].next) {
        if (!descends(search, edge / EDGE_COUNT, head))
            continue;
        search->nodes[head].is_head = true;
        merge(search, edge / EDGE_COUNT, head);
    }
    while (search->pending_count > 0) {
        uint32_t member = search->pending[--search->pending_count];
        for (uint32_t edge = search->nodes[member].arrivals, next; edge != NO_INDEX; edge = next) {
            next = search->arrivals[edge].next;
            if (descends(search, edge / EDGE_COUNT, head))
                merge(search, edge / EDGE_COUNT, head);
            else if (search->arrivals[edge].handovers++ < MOST_HANDOVERS)
                add_arrival(search, head, edge);
        }
    }
}

/* A head is visited before all of its loop, so a loop's number is above its parent's. */
static void number_loops(const struct loop_search *search, struct routine *routine)
{
    for (uint32_t i = 0; i < search->visit_count; i++) {
        const struct node *node = &search->nodes[search->visits[i]];
        struct block *block = &search->blocks.all[search->visits[i]];
        uint32_t around = node->head == NO_INDEX ? NO_INDEX : search->blocks.all[node->head].loop;
        block->loop = node->is_head ? routine->loop_count++ : around;
        if (!node->is_head)
            continue;
        int depth = around == NO_INDEX ? 1 : routine->loops[around].depth + 1;
        routine->loops[block->loop] =
            (struct loop){around, block->first, MIN(depth, UINT8_MAX), !block->is_hot};
    }
}

void loops_find(struct routine *routine, struct blocks blocks)
{
    g_autofree struct node *nodes = g_new0(struct node, blocks.count);
    g_autofree struct arrival *arrivals = g_new0(struct arrival, (size_t)blocks.count * EDGE_COUNT);
    g_autofree uint32_t *visits = g_new(uint32_t, blocks.count);
    g_autofree uint32_t *pending = g_new(uint32_t, blocks.count);
    struct loop_search search = {blocks, nodes, arrivals, visits, .pending = pending};
    visit_blocks(&search);
    uint32_t head_count = 0;
    for (uint32_t i = search.visit_count; i-- > 0;) {
        gather_loop(&search, visits[i]);
        head_count += nodes[visits[i]].is_head;
    }
    routine->loops = g_new0(struct loop, head_count);
    number_loops(&search, routine);
}
