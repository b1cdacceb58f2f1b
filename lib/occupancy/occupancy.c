#include "lib/occupancy/occupancy.h"

#include "lib/base/error.h"

enum resource {
    RESOURCE_REGISTERS,
    RESOURCE_SMEM,
};

static int warps_in(int threads)
{
    return (threads - 1) / WARP_SIZE + 1;
}

/* Without its threads. */
static struct block_demand demand_of(const struct occupancy_input *input)
{
    int64_t smem_bytes = (int64_t)MAX(input->static_smem, 0) + MAX(input->dynamic_smem, 0);
    return (struct block_demand){
        .registers_per_thread = input->registers,
        .smem_bytes = (int)MIN(smem_bytes, INT_MAX),
        .barriers = MAX(input->barriers, 0),
    };
}

static bool exceeds_launch_bounds(const struct occupancy_input *input, int threads)
{
    return input->max_threads > 0 && threads > input->max_threads;
}

/* With next_block_size, the sizes to consider: the one given, or else every number of warps. */
static int first_block_size(const struct gpu *gpu, const struct occupancy_input *input)
{
    if (input->block_size != UNKNOWN)
        return input->block_size;
    int largest = gpu_threads_per_block(gpu);
    return exceeds_launch_bounds(input, largest) ? input->max_threads : largest;
}

static int next_block_size(const struct occupancy_input *input, int threads)
{
    return input->block_size == UNKNOWN ? (warps_in(threads) - 1) * WARP_SIZE : 0;
}

static int fewest_blocks(const struct block_limits *limits)
{
    int by_threads = MIN(limits->warps, limits->blocks);
    int by_storage = MIN(limits->registers, limits->smem);
    int fewest = MIN(by_threads, by_storage);
    return MIN(fewest, limits->barriers);
}

static int warps_held(const struct gpu *gpu, struct block_demand demand)
{
    struct block_limits limits = calculator_limits(gpu, demand);
    return fewest_blocks(&limits) * warps_in(demand.threads);
}

static unsigned limiters_at(const struct block_limits *limits, int blocks)
{
    /* Barriers that allow as many blocks as an SM ever holds limit nothing. */
    bool barriers_limit = limits->barriers == blocks && limits->barriers < limits->blocks;
    return (limits->warps == blocks ? LIMITER_WARPS : 0) |
           (limits->registers == blocks ? LIMITER_REGISTERS : 0) |
           (limits->smem == blocks ? LIMITER_SMEM : 0) |
           (limits->blocks == blocks ? LIMITER_BLOCKS : 0) |
           (barriers_limit ? LIMITER_BARRIERS : 0);
}

static int best_block_size(const struct gpu *gpu, const struct occupancy_input *input)
{
    struct block_demand demand = demand_of(input);
    int best_size = 0, best_warps = 0;
    for (demand.threads = first_block_size(gpu, input); demand.threads > 0;
         demand.threads = next_block_size(input, demand.threads)) {
        int warps = warps_held(gpu, demand);
        /* If nothing launches, the smallest block shows best what stands in the way. */
        if (warps > best_warps || best_warps == 0) {
            best_size = demand.threads;
            best_warps = warps;
        }
    }
    return best_size;
}

static struct occupancy compute(const struct gpu *gpu, const struct occupancy_input *input)
{
    struct block_demand demand = demand_of(input);
    demand.threads = input->block_size == UNKNOWN ? best_block_size(gpu, input) : input->block_size;
    struct block_limits limits = calculator_limits(gpu, demand);
    bool refused = exceeds_launch_bounds(input, demand.threads);
    int blocks = refused ? 0 : fewest_blocks(&limits);
    int warps = blocks * warps_in(demand.threads);
    return (struct occupancy){
        .block_size = demand.threads,
        .blocks_per_sm = blocks,
        .warps_per_sm = warps,
        .fraction = (double)warps * WARP_SIZE / gpu->threads_per_sm,
        .limiters = limiters_at(&limits, blocks) | (refused ? LIMITER_LAUNCH_BOUNDS : 0),
        .limits = limits,
    };
}

bool occupancy_compute(const struct gpu *gpu, const struct occupancy_input *input,
                       struct occupancy *result, GError **error)
{
    if (input->registers < 0)
        return fail(error, ERROR_INVALID, "occupancy needs the number of registers");
    if (input->block_size != UNKNOWN && input->block_size < 1)
        return fail(error, ERROR_INVALID, "a block size must be at least 1, not %d",
                    input->block_size);
    if (!calculator_knows(gpu))
        return fail(error, ERROR_UNUSABLE,
                    "%s is newer than the cuda_occupancy.h that ptxtrack was built with: rebuild "
                    "it with a newer CUDA toolkit (configure --with-cuda=DIR)",
                    gpu->arch);
    *result = compute(gpu, input);
    return true;
}

/* Warps never grow with a resource's use, so each block size has one threshold to bisect for, and
 * a size that cannot beat the best so far is dismissed with a single calculation. */
static int32_t most_usable(const struct gpu *gpu, const struct occupancy_input *input,
                           enum resource resource, int warps)
{
    struct block_demand demand = demand_of(input);
    bool registers = resource == RESOURCE_REGISTERS;
    int *amount = registers ? &demand.registers_per_thread : &demand.smem_bytes;
    int least = registers ? 1 : 0;
    int limit = registers ? gpu->registers_per_thread : gpu_smem_bytes_per_block(gpu);
    if (warps * WARP_SIZE > gpu->threads_per_sm || exceeds_launch_bounds(input, input->block_size))
        return UNKNOWN;

    int most = least - 1;
    for (demand.threads = first_block_size(gpu, input); demand.threads > 0;
         demand.threads = next_block_size(input, demand.threads)) {
        int too_much = limit + 1;
        for (*amount = most + 1; most + 1 < too_much; *amount = (most + too_much) / 2) {
            if (warps_held(gpu, demand) >= warps)
                most = *amount;
            else
                too_much = *amount;
        }
    }
    return most < least ? UNKNOWN : most;
}

int32_t occupancy_most_registers(const struct gpu *gpu, const struct occupancy_input *input,
                                 int warps)
{
    return most_usable(gpu, input, RESOURCE_REGISTERS, warps);
}

int32_t occupancy_most_smem(const struct gpu *gpu, const struct occupancy_input *input, int warps)
{
    return most_usable(gpu, input, RESOURCE_SMEM, warps);
}

struct headroom occupancy_headroom(const struct gpu *gpu, const struct occupancy_input *input)
{
    struct headroom headroom = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    int smem_bytes = demand_of(input).smem_bytes;
    int warps = compute(gpu, input).warps_per_sm;
    if (warps > 0) {
        int32_t registers_kept = occupancy_most_registers(gpu, input, warps);
        if (registers_kept != UNKNOWN && registers_kept < gpu->registers_per_thread)
            headroom.registers_to_lose = registers_kept + 1 - input->registers;
        headroom.smem_to_lose = occupancy_most_smem(gpu, input, warps) + 1 - smem_bytes;
    }
    int32_t registers_gaining = occupancy_most_registers(gpu, input, warps + 1);
    if (registers_gaining != UNKNOWN)
        headroom.registers_to_gain = input->registers - registers_gaining;
    int32_t smem_gaining = occupancy_most_smem(gpu, input, warps + 1);
    if (smem_gaining != UNKNOWN)
        headroom.smem_to_gain = smem_bytes - smem_gaining;
    return headroom;
}

GArray *occupancy_register_cliffs(const struct gpu *gpu, const struct occupancy_input *input)
{
    GArray *cliffs = g_array_new(FALSE, FALSE, sizeof(struct register_cliff));
    struct occupancy_input varied = *input;
    for (varied.registers = 1;; varied.registers++) {
        struct occupancy level = compute(gpu, &varied);
        if (level.warps_per_sm == 0)
            return cliffs;
        varied.registers = occupancy_most_registers(gpu, input, level.warps_per_sm);
        struct register_cliff cliff = {varied.registers, level.fraction};
        g_array_append_val(cliffs, cliff);
    }
}
