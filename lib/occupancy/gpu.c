#include "lib/occupancy/gpu.h"

#include "lib/kernel/record.h"

#include <string.h>

#define KB 1024
#define SM(number) "sm_" #number, "sm_" #number, number

/* sm_50 and up are as in Nsight Compute's occupancy calculator, which lacks sm_88 (as sm_86 in
 * libcu++) and sm_101 (the earlier name of sm_110). Older rows, and the registers per block
 * of sm_52 and sm_62, are from the programming guide. */
static const struct gpu architectures[] = {
    /* threads, blocks and registers per SM; registers per block and thread; smem per SM; Tegra */
    {SM(10), "Tesla", 768, 8, 8 * KB, 8 * KB, 124, 16 * KB},
    {SM(11), "Tesla", 768, 8, 8 * KB, 8 * KB, 124, 16 * KB},
    {SM(12), "Tesla", 1024, 8, 16 * KB, 16 * KB, 124, 16 * KB},
    {SM(13), "Tesla", 1024, 8, 16 * KB, 16 * KB, 124, 16 * KB},
    {SM(20), "Fermi", 1536, 8, 32 * KB, 32 * KB, 63, 48 * KB},
    {SM(21), "Fermi", 1536, 8, 32 * KB, 32 * KB, 63, 48 * KB},
    {SM(30), "Kepler", 2048, 16, 64 * KB, 64 * KB, 63, 48 * KB},
    {SM(32), "Kepler", 2048, 16, 64 * KB, 32 * KB, 255, 48 * KB, true},
    {SM(35), "Kepler", 2048, 16, 64 * KB, 64 * KB, 255, 48 * KB},
    {SM(37), "Kepler", 2048, 16, 128 * KB, 64 * KB, 255, 112 * KB},
    {SM(50), "Maxwell", 2048, 32, 64 * KB, 64 * KB, 255, 64 * KB},
    {SM(52), "Maxwell", 2048, 32, 64 * KB, 64 * KB, 255, 96 * KB},
    {SM(53), "Maxwell", 2048, 32, 64 * KB, 32 * KB, 255, 64 * KB, true},
    {SM(60), "Pascal", 2048, 32, 64 * KB, 64 * KB, 255, 64 * KB},
    {SM(61), "Pascal", 2048, 32, 64 * KB, 64 * KB, 255, 96 * KB},
    {SM(62), "Pascal", 2048, 32, 64 * KB, 32 * KB, 255, 64 * KB, true},
    {SM(70), "Volta", 2048, 32, 64 * KB, 64 * KB, 255, 96 * KB},
    {SM(72), "Volta", 2048, 32, 64 * KB, 64 * KB, 255, 96 * KB, true},
    {SM(75), "Turing", 1024, 16, 64 * KB, 64 * KB, 255, 64 * KB},
    {SM(80), "Ampere", 2048, 32, 64 * KB, 64 * KB, 255, 164 * KB},
    {SM(86), "Ampere", 1536, 16, 64 * KB, 64 * KB, 255, 100 * KB},
    {SM(87), "Ampere", 1536, 16, 64 * KB, 64 * KB, 255, 164 * KB, true},
    {SM(88), "Ampere", 1536, 16, 64 * KB, 64 * KB, 255, 100 * KB, true},
    {SM(89), "Ada", 1536, 24, 64 * KB, 64 * KB, 255, 100 * KB},
    {SM(90), "Hopper", 2048, 32, 64 * KB, 64 * KB, 255, 228 * KB},
    {SM(100), "Blackwell", 2048, 32, 64 * KB, 64 * KB, 255, 228 * KB},
    {SM(101), "Blackwell", 1536, 24, 64 * KB, 64 * KB, 255, 228 * KB, true},
    {SM(103), "Blackwell", 2048, 32, 64 * KB, 64 * KB, 255, 228 * KB},
    {SM(110), "Blackwell", 1536, 24, 64 * KB, 64 * KB, 255, 228 * KB, true},
    {SM(120), "Blackwell", 1536, 24, 64 * KB, 64 * KB, 255, 100 * KB},
    {SM(121), "Blackwell", 1536, 24, 64 * KB, 64 * KB, 255, 100 * KB},
    {0},
};

const struct gpu *gpu_architectures(void)
{
    return architectures;
}

/* CUDA 13 renamed Thor's sm_101 to sm_110. */
int gpu_arch_identity(const char *arch)
{
    int number = arch_number(arch);
    return number == 101 ? 110 : number;
}

static int compare_archs(const void *left, const void *right)
{
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    int order = arch_number(first) - arch_number(second);
    return order ? order : strcmp(first, second);
}

void archs_sort(GPtrArray *archs)
{
    g_ptr_array_sort(archs, compare_archs);
}

bool gpu_is_native(const struct gpu *gpu, const char *arch)
{
    return gpu_arch_identity(arch) == gpu_arch_identity(gpu->arch);
}

bool gpu_runs(const struct gpu *gpu, const char *arch)
{
    if (gpu_is_native(gpu, arch))
        return true;
    int number = arch_number(arch);
    if (number / 10 != gpu->number / 10 || number > gpu->number || gpu->tegra ||
        g_str_has_suffix(arch, "a"))
        return false;
    const struct gpu *compiled_for = gpu_find(arch, NULL);
    return compiled_for && !compiled_for->tegra;
}

int gpu_threads_per_block(const struct gpu *gpu)
{
    return gpu->number < 20 ? 512 : 1024;
}

int gpu_reserved_smem_bytes(const struct gpu *gpu)
{
    return gpu->number < 80 ? 0 : KB;
}

int gpu_smem_bytes_per_block(const struct gpu *gpu)
{
    int available = gpu->smem_bytes_per_sm - gpu_reserved_smem_bytes(gpu);
    return gpu->number < 70 ? MIN(available, SMEM_BYTES_WITHOUT_OPT_IN) : available;
}

int gpu_local_bytes_per_thread(const struct gpu *gpu)
{
    return gpu->number < 20 ? 16 * KB : 512 * KB;
}
