/* The registers and shared memory with which a kernel would pass again. */
#pragma once
#include "lib/verdict/assess.h"

/* The warps that an SM must hold at one launch shape. */
struct occupancy_goal {
    const struct gpu *gpu;
    struct occupancy_input input;
    int warps;
};

struct remedy {
    int32_t registers;
    int32_t smem_cut; /* bytes of shared memory to give up */
};

struct remedy_request {
    struct assessor *assessor;
    const GArray *goals;  /* struct occupancy_goal */
    struct remedy least;  /* the change that budgets and thresholds ask for anyway */
    int32_t smem_growth;  /* since the earlier build */
    int32_t smem_cut_max; /* what the kernel itself declares */
    bool registers_grew;
};

/* The smallest change that meets every goal: of one resource if that will do, else of both. False
 * if none does, as when barriers or launch bounds are in the way. */
bool remedy_find(const struct remedy_request *request, struct remedy *remedy);

struct occupancy_input remedy_apply(struct remedy remedy, struct occupancy_input input);
