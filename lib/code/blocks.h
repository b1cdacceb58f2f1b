/* A routine as a graph of blocks: stretches that are entered only at their start. */
#pragma once
#include "lib/code/routine.h"

enum edge {
    EDGE_NEXT,
    EDGE_TARGET,
    /* Stands in for the jump table of an indirect branch: leads to its first case, and from each
     * case to the next. */
    EDGE_CASE,
    EDGE_COUNT,
};

struct block {
    uint32_t first, end; /* indexes of instructions */
    uint32_t edges[EDGE_COUNT];
    uint32_t loop;
    bool is_hot;
};

struct blocks {
    uint32_t count;
    struct block *all; /* in the order of their instructions; free it */
};

/* The routine has at least one instruction. */
struct blocks blocks_find(const struct routine *routine);
