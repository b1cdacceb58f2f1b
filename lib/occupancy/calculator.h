/* How many blocks each resource of a multiprocessor has room for. */
#pragma once
#include "lib/occupancy/gpu.h"

#include <limits.h>

#define NO_BLOCK_LIMIT INT_MAX

/* What one block asks for. Nothing is negative or unknown. */
struct block_demand {
    int threads;
    int registers_per_thread;
    int smem_bytes;
    int barriers;
};

/* Each is a number of blocks, or NO_BLOCK_LIMIT. */
struct block_limits {
    int warps;
    int registers;
    int smem;
    int blocks;
    int barriers;
};

/* "cuda_occupancy.h", or "published_rules" for the GPUs that are older than that header. */
const char *calculator_method(const struct gpu *gpu);

/* False for a GPU that is newer than the cuda_occupancy.h this was built with. */
bool calculator_knows(const struct gpu *gpu);

/* For a GPU that the calculator knows. A demand beyond the hardware gives a limit of 0. */
struct block_limits calculator_limits(const struct gpu *gpu, struct block_demand demand);

/* The registers that one block is given, rounded up as the hardware allocates them. */
int64_t calculator_block_registers(const struct gpu *gpu, int threads, int registers_per_thread);

/* The newest known desktop or data centre GPU that is not newer than `arch`, or NULL. */
const struct gpu *calculator_stand_in(const char *arch);
