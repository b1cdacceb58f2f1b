#include "lib/input/binary/loops.h"

/* A branch that leads backwards need not close a loop: rare paths are placed last, and return to
 * the code before them. So an instruction is in a loop only if it can reach itself. */

#define NONE UINT32_MAX
#define FIRST_ARCH 70
#define FIRST_SPLIT_OFFSET_ARCH 90
#define ALWAYS 7 /* the predicate that is true */

/* The low nine bits of an instruction. The next three say where its operands come from. */
enum opcode {
    OPCODE_CALL_RELATIVE = 0x144,
    OPCODE_BRANCH = 0x147,
    OPCODE_BRANCH_INDIRECT = 0x149,
    OPCODE_EXIT = 0x14d,
    OPCODE_RETURN = 0x150,
};
#define FORM_IMMEDIATE 4

enum edge {
    EDGE_NEXT,
    EDGE_TARGET,
    EDGE_CASE, /* stands in for the jump table of an indirect branch */
    EDGE_COUNT,
};

struct node {
    uint32_t edges[EDGE_COUNT];
    bool is_indirect;
    bool is_reached;
    /* For Tarjan's search for strongly connected components. */
    uint8_t edges_tried;
    uint32_t stack_place;
    bool is_stacked;
    uint32_t order; /* from 1; 0 until it is visited */
    uint32_t lowest;
    uint32_t parent;
};

/* In instructions, from the one that follows. */
static int64_t branch_distance(uint64_t low, int arch)
{
    int64_t upper = (int32_t)(low >> 32) & ~INT64_C(3);
    int64_t bytes =
        arch >= FIRST_SPLIT_OFFSET_ARCH ? upper * 256 + (int64_t)(low >> 16 & 0xff) * 4 : upper;
    return bytes / INSTRUCTION_BYTES;
}

static struct node decode(struct span code, uint32_t index, uint32_t count, int arch)
{
    uint64_t low = span_number(code, (size_t)index * INSTRUCTION_BYTES, 8);
    uint64_t high = span_number(code, (size_t)index * INSTRUCTION_BYTES + 8, 8);
    unsigned opcode = low & 0x1ff;
    bool is_unguarded = (low >> 12 & 0xf) == ALWAYS && (high >> 23 & 0xf) == ALWAYS;
    /* The other forms of a branch test a uniform predicate, or whether the warp has diverged. */
    bool is_plain_branch =
        opcode == OPCODE_BRANCH && (low >> 9 & 7) == FORM_IMMEDIATE && (low >> 32 & 3) == 0;
    bool stops =
        is_unguarded && (is_plain_branch || opcode == OPCODE_EXIT || opcode == OPCODE_RETURN);
    struct node node = {.edges = {stops || index + 1 == count ? NONE : index + 1, NONE, NONE},
                        .is_indirect = opcode == OPCODE_BRANCH_INDIRECT};
    int64_t target = index + 1 + branch_distance(low, arch);
    if ((opcode == OPCODE_BRANCH || opcode == OPCODE_CALL_RELATIVE) && target >= 0 &&
        target < count)
        node.edges[EDGE_TARGET] = (uint32_t)target;
    return node;
}

/* Code after an indirect branch that nothing else leads to is one of its cases. */
static void link_cases(struct node *nodes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (int edge = 0; edge < EDGE_CASE; edge++)
            if (nodes[i].edges[edge] != NONE)
                nodes[nodes[i].edges[edge]].is_reached = true;
    uint32_t last = NONE;
    for (uint32_t i = 0; i < count; i++) {
        bool is_case = last != NONE && !nodes[i].is_reached;
        if (is_case)
            nodes[last].edges[EDGE_CASE] = i;
        if (is_case || nodes[i].is_indirect)
            last = i;
    }
}

struct search {
    struct node *nodes;
    uint32_t *stack;
    uint32_t stacked;
    uint32_t visited;
    bool *in_loop;
};

static uint32_t enter(struct search *search, uint32_t index, uint32_t parent)
{
    struct node *node = &search->nodes[index];
    node->order = node->lowest = ++search->visited;
    node->parent = parent;
    node->is_stacked = true;
    node->stack_place = search->stacked;
    search->stack[search->stacked++] = index;
    return index;
}

/* Returns its parent. */
static uint32_t leave(struct search *search, uint32_t index)
{
    const struct node *node = &search->nodes[index];
    if (node->lowest == node->order) {
        for (uint32_t i = node->stack_place; i < search->stacked; i++) {
            search->nodes[search->stack[i]].is_stacked = false;
            search->in_loop[search->stack[i]] = search->stacked - node->stack_place > 1;
        }
        search->stacked = node->stack_place;
    }
    if (node->parent != NONE)
        search->nodes[node->parent].lowest = MIN(search->nodes[node->parent].lowest, node->lowest);
    return node->parent;
}

static void search_from(struct search *search, uint32_t root)
{
    for (uint32_t index = enter(search, root, NONE); index != NONE;) {
        struct node *node = &search->nodes[index];
        if (node->edges_tried == EDGE_COUNT) {
            index = leave(search, index);
            continue;
        }
        uint32_t next = node->edges[node->edges_tried++];
        if (next != NONE && search->nodes[next].order == 0)
            index = enter(search, next, index);
        else if (next != NONE && search->nodes[next].is_stacked)
            node->lowest = MIN(node->lowest, search->nodes[next].order);
    }
}

bool *loops_find(struct span code, uint32_t start, uint32_t end, int arch)
{
    if (arch < FIRST_ARCH || !span_part(code, start, (uint64_t)end - start, &code))
        return NULL;
    uint32_t count = (uint32_t)(span_length(code) / INSTRUCTION_BYTES);
    g_autofree struct node *nodes = g_new(struct node, count);
    g_autofree uint32_t *stack = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = decode(code, i, count, arch);
    link_cases(nodes, count);
    struct search search = {nodes, stack, .in_loop = g_new0(bool, count + 1)};
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].order == 0)
            search_from(&search, i);
    return search.in_loop;
}
