/* The GPUs that occupancy can be computed for. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define WARP_SIZE 32
#define BARRIERS_PER_BLOCK 16
#define CMEM_BYTES_PER_BANK (64 * 1024)
#define SMEM_BYTES_WITHOUT_OPT_IN (48 * 1024)

struct gpu {
    const char *name; /* "H100"; for a bare architecture, "sm_90" */
    const char *arch; /* "sm_90" */
    int number;       /* 90 */
    const char *generation;
    int threads_per_sm;
    int blocks_per_sm;
    int registers_per_sm;
    int registers_per_block;
    int registers_per_thread;
    int smem_bytes_per_sm;
    bool tegra; /* shares no machine code with other architectures */
};

/* By architecture ("sm_90", "sm_90a", "9.0") or common name ("H100", "rtx 4090", or as nvidia-smi
 * prints it). The result is static. `error` may be NULL. */
const struct gpu *gpu_find(const char *name, GError **error);

/* Oldest first, ended by an entry without a name. */
const struct gpu *gpu_architectures(void);
/* The common names of an architecture's GPUs. Free with g_strfreev. */
char **gpu_names(const struct gpu *architecture);

/* Equal for names of one architecture, such as sm_90 and sm_90a. 0 for anything else. */
int gpu_arch_identity(const char *arch);
/* Sorts names of architectures by their number. */
void archs_sort(GPtrArray *archs);
/* Whether `arch` is the GPU's own, which it prefers to any older code that it could run. */
bool gpu_is_native(const struct gpu *gpu, const char *arch);
/* Whether machine code compiled for `arch` runs on `gpu`. */
bool gpu_runs(const struct gpu *gpu, const char *arch);

/* The multiprocessors that a whole card of this name or architecture has at least; 1 if unknown. */
int gpu_fewest_sms(const struct gpu *gpu);

int gpu_threads_per_block(const struct gpu *gpu);
/* What the driver adds to every block's shared memory. */
int gpu_reserved_smem_bytes(const struct gpu *gpu);
/* Static and dynamic together, for a kernel that opts in to more than 48 KB. */
int gpu_smem_bytes_per_block(const struct gpu *gpu);
int gpu_local_bytes_per_thread(const struct gpu *gpu);
