/* The only user of cuda_occupancy.h, which asks that code using it carry this notice:
 *
 * NOTWITHSTANDING ANY TERMS OR CONDITIONS TO THE CONTRARY IN THE LICENSE AGREEMENT, NVIDIA MAKES NO
 * REPRESENTATION ABOUT THE SUITABILITY OF THESE LICENSED DELIVERABLES FOR ANY PURPOSE.  IT IS
 * PROVIDED "AS IS" WITHOUT EXPRESS OR IMPLIED WARRANTY OF ANY KIND. NVIDIA DISCLAIMS ALL WARRANTIES
 * WITH REGARD TO THESE LICENSED DELIVERABLES, INCLUDING ALL IMPLIED WARRANTIES OF MERCHANTABILITY,
 * NONINFRINGEMENT, AND FITNESS FOR A PARTICULAR PURPOSE. NOTWITHSTANDING ANY TERMS OR CONDITIONS TO
 * THE CONTRARY IN THE LICENSE AGREEMENT, IN NO EVENT SHALL NVIDIA BE LIABLE FOR ANY SPECIAL,
 * INDIRECT, INCIDENTAL, OR CONSEQUENTIAL DAMAGES, OR ANY DAMAGES WHATSOEVER RESULTING FROM LOSS OF
 * USE, DATA OR PROFITS, WHETHER IN AN ACTION OF CONTRACT, NEGLIGENCE OR OTHER TORTIOUS ACTION,
 * ARISING OUT OF OR IN CONNECTION WITH THE USE OR PERFORMANCE OF THESE LICENSED DELIVERABLES.
 *
 * U.S. Government End Users.  These Licensed Deliverables are a "commercial item" as that term is
 * defined at 48 C.F.R. 2.101 (OCT 1995), consisting of "commercial computer software" and
 * "commercial computer software documentation" as such terms are used in 48 C.F.R. 12.212 (SEPT
 * 1995) and is provided to the U.S. Government only as a commercial end item.  Consistent with 48
 * C.F.R.12.212 and 48 C.F.R. 227.7202-1 through 227.7202-4 (JUNE 1995), all U.S. Government End
 * Users acquire the Licensed Deliverables with only those rights set forth herein.
 */
#include "lib/occupancy/calculator.h"

#include "lib/kernel/record.h"

#include <cuda_occupancy.h>

#define FIRST_ARCH_IN_HEADER 30
#define FIRST_ARCH_LIMITED_BY_BARRIERS 90

static int64_t round_up(int64_t value, int unit)
{
    return (value + unit - 1) / unit * unit;
}

static int blocks_in(int64_t capacity, int64_t per_block)
{
    return per_block ? (int)(capacity / per_block) : NO_BLOCK_LIMIT;
}

/* sm_1x gives registers to a whole block, whose warps count in pairs; later GPUs to each warp. */
int64_t calculator_block_registers(const struct gpu *gpu, int threads, int registers_per_thread)
{
    int64_t warps = round_up(threads, WARP_SIZE) / WARP_SIZE;
    int64_t per_warp = (int64_t)registers_per_thread * WARP_SIZE;
    if (gpu->number < 20)
        return round_up(round_up(warps, 2) * per_warp, gpu->number < 12 ? 256 : 512);
    return warps * round_up(per_warp, gpu->number < FIRST_ARCH_IN_HEADER ? 64 : 256);
}

static int published_register_limit(const struct gpu *gpu, int warps, int registers_per_thread)
{
    if (gpu->number < 20)
        return blocks_in(gpu->registers_per_sm,
                         calculator_block_registers(gpu, warps * WARP_SIZE, registers_per_thread));
    if (registers_per_thread == 0)
        return NO_BLOCK_LIMIT;
    /* An SM holds warps in pairs. */
    int64_t per_warp = calculator_block_registers(gpu, WARP_SIZE, registers_per_thread);
    return blocks_in(gpu->registers_per_sm, per_warp) / 2 * 2 / warps;
}

/* The rules of NVIDIA's occupancy spreadsheet. */
static struct block_limits published_limits(const struct gpu *gpu, struct block_demand demand)
{
    int warps = (int)round_up(demand.threads, WARP_SIZE) / WARP_SIZE;
    bool fits = demand.threads <= gpu_threads_per_block(gpu);
    return (struct block_limits){
        .warps = fits ? gpu->threads_per_sm / WARP_SIZE / warps : 0,
        .registers = published_register_limit(gpu, warps, demand.registers_per_thread),
        .smem = blocks_in(gpu->smem_bytes_per_sm,
                          round_up(demand.smem_bytes, gpu->number < 20 ? 512 : 128)),
        .blocks = gpu->blocks_per_sm,
        .barriers = NO_BLOCK_LIMIT,
    };
}

/* Every limit is 0 if the header does not know the GPU. */
static struct block_limits header_limits(const struct gpu *gpu, struct block_demand demand)
{
    const cudaOccDeviceProp device = {
        .computeMajor = gpu->number / 10,
        .computeMinor = gpu->number % 10,
        .maxThreadsPerBlock = gpu_threads_per_block(gpu),
        .maxThreadsPerMultiprocessor = gpu->threads_per_sm,
        .regsPerBlock = gpu->registers_per_block,
        .regsPerMultiprocessor = gpu->registers_per_sm,
        .warpSize = WARP_SIZE,
        .sharedMemPerBlock = SMEM_BYTES_WITHOUT_OPT_IN,
        .sharedMemPerMultiprocessor = gpu->smem_bytes_per_sm,
        .numSms = 1,
        .sharedMemPerBlockOptin = gpu_smem_bytes_per_block(gpu),
        .reservedSharedMemPerBlock = gpu_reserved_smem_bytes(gpu),
    };
    cudaOccFuncAttributes function = {
        .maxThreadsPerBlock = INT_MAX,
        .numRegs = demand.registers_per_thread,
        .sharedSizeBytes = demand.smem_bytes,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
    };
    const cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
#ifdef HAVE_CUDAOCCRESULT_BLOCKLIMITBARRIERS
    function.numBlockBarriers = demand.barriers;
    const int *barrier_limit = &result.blockLimitBarriers;
#else
    const int *barrier_limit = &(int){NO_BLOCK_LIMIT};
    if (gpu->number >= FIRST_ARCH_LIMITED_BY_BARRIERS)
        return (struct block_limits){0};
#endif
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, demand.threads,
                                                0) != CUDA_OCC_SUCCESS)
        return (struct block_limits){0};
    return (struct block_limits){
        .warps = result.blockLimitWarps,
        .registers = result.blockLimitRegs,
        .smem = result.blockLimitSharedMem,
        .blocks = result.blockLimitBlocks,
        .barriers = *barrier_limit,
    };
}

const char *calculator_method(const struct gpu *gpu)
{
    return gpu->number < FIRST_ARCH_IN_HEADER ? "published_rules" : "cuda_occupancy.h";
}

bool calculator_knows(const struct gpu *gpu)
{
    /* An old header takes a newer minor version for an older one, and so gets its blocks wrong. */
    struct block_demand smallest = {.threads = WARP_SIZE};
    return calculator_limits(gpu, smallest).blocks == gpu->blocks_per_sm;
}

struct block_limits calculator_limits(const struct gpu *gpu, struct block_demand demand)
{
    /* Just past a limit is as impossible as far past it, and cannot overflow. */
    demand.threads = MIN(demand.threads, gpu_threads_per_block(gpu) + 1);
    demand.registers_per_thread = MIN(demand.registers_per_thread, gpu->registers_per_thread + 1);
    demand.smem_bytes = MIN(demand.smem_bytes, gpu_smem_bytes_per_block(gpu) + 1);

    struct block_limits limits = gpu->number < FIRST_ARCH_IN_HEADER ? published_limits(gpu, demand)
                                                                    : header_limits(gpu, demand);
    if (demand.registers_per_thread > gpu->registers_per_thread)
        limits.registers = 0;
    if (demand.barriers > BARRIERS_PER_BLOCK)
        limits.barriers = 0;
    return limits;
}

const struct gpu *calculator_stand_in(const char *arch)
{
    const struct gpu *newest = NULL;
    for (const struct gpu *gpu = gpu_architectures(); gpu->name && gpu->number <= arch_number(arch);
         gpu++)
        if (!gpu->tegra && calculator_knows(gpu))
            newest = gpu;
    return newest;
}
