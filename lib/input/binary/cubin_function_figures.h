/* Where a function lies in a cubin, what it uses, and the instructions with which it spills. */
#pragma once
#include "lib/base/span.h"

struct spill {
    uint32_t offset; /* in the section */
    uint8_t bytes;
    bool is_store;
    bool is_shared; /* to shared memory, which ptxas leaves out of a kernel's totals */
};

/* Each kernel has a section of code. A function that it calls is either copied into that section
 * after it, or has a section of its own, as with -rdc and -G. */
struct cubin_function {
    const char *symbol; /* as ptxas prints it */
    unsigned section;
    struct span code;    /* the whole section */
    uint32_t start, end; /* its own part of that, without the copies */
    bool is_kernel;
    bool is_static;
    bool is_copy; /* follows the function whose section it is in, and any earlier copies */

    /* UNKNOWN where the cubin does not say. */
    int32_t registers, frame_bytes, stack_bytes, barriers, max_threads;
    bool spills_known; /* before CUDA 12.6, only if there are none */
    GArray *spills;    /* struct spill; NULL if there are none */
};

void cubin_function_add_spill(struct cubin_function *function, struct spill spill);
