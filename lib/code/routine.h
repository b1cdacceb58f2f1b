/* The decoded code of a kernel and of all that it calls. */
#pragma once
#include "lib/code/instruction.h"

enum routine_role {
    ROLE_KERNEL,
    ROLE_FUNCTION,  /* a device function that was not inlined */
    ROLE_SLOW_PATH, /* the compiler's, for the rare operands of a division, root, sine or cosine */
    ROLE_DIVISION,  /* the compiler's, for a division or remainder, such as of 64-bit integers */
    ROLE_BUILT_IN,  /* any other of the compiler's, such as pow() */
    ROLE_PRINTF,
    ROLE_ASSERT,
    ROLE_HEAP,     /* malloc and free */
    ROLE_EXTERNAL, /* defined in another file, or by the driver */
};

struct loop {
    uint32_t parent; /* an index below its own, or NO_INDEX */
    uint32_t head;   /* the index of its first instruction */
    uint8_t depth;   /* 1 if it has no parent */
    bool is_cold;
};

/* A kernel or function. One that is defined elsewhere, as printf is, has no instructions. */
struct routine {
    const char *symbol;
    enum routine_role role;
    unsigned section; /* of the cubin; 0 if it is defined elsewhere */
    uint32_t offset;  /* of its first instruction in that section */
    uint32_t instruction_count;
    struct instruction *instructions;
    uint64_t kinds; /* KIND_BIT of each that occurs, so that a search for others can be skipped */
    uint32_t loop_count;
    struct loop *loops;
};

/* A routine as one kernel reaches it. */
struct reached_routine {
    const struct routine *routine;
    uint8_t depth; /* of loops around its deepest call that is not cold, through all callers */
    bool is_cold;  /* every call of it is, or there is none */
};

struct kernel_code {
    int arch;
    /* The kernel; then, each once, the rest of its section and what they call in other sections.
     * A caller comes before its callees, except in recursion. */
    const struct reached_routine *reached;
    uint32_t reached_count;
    const struct routine *routines; /* the whole cubin's, by the numbers in calls' targets */
    uint32_t unknown_count;         /* of instructions of KIND_UNKNOWN */
};
