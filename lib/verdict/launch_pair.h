/* One launch of a kernel in two builds, and the words that describe it. */
#pragma once
#include "lib/match/match.h"
#include "lib/verdict/kernel_rules.h"

struct launch_pair {
    const struct gpu *gpu;
    enum block_size_source source;
    struct occupancy_input before;
    struct occupancy_input after;
    int64_t grid_blocks; /* the largest that a profile recorded at this shape; 0 if unknown */
    int32_t
        refused_size; /* the block size that was given, where the kernel's own replaces it; or 0 */
};

/* Without its GPU. `recorded` is a launch from the profile, or NULL. */
struct launch_pair launch_pair_make(const struct kernel_check *check,
                                    const struct launch *recorded);

/* The same launch with the block size, or the dynamic shared memory, that the kernel has where no
 * flag, policy or profile gives one. */
struct launch_pair launch_pair_at_own_size(const struct kernel_check *check,
                                           struct launch_pair pair);
struct launch_pair launch_pair_at_own_smem(const struct kernel_check *check,
                                           struct launch_pair pair);

/* Of struct launch_pair, without their GPU: one for each distinct shape in the profile, the
 * costliest first. The shape that is assumed stands in for a profile, or joins one in doubt. */
GArray *launch_pairs_list(const struct kernel_check *check);

/* Whether each build has its own launches of the kernel, and the later has a new block size or
 * dynamic shared memory in place of an earlier one. */
bool launches_differ(const struct assessor *assessor, const struct match *match);

/* "40 -> 48 registers", or the later figures where none changed. */
GString *launch_pair_describe_change(const struct launch_pair *pair);
/* " (256 threads, from the policy)" */
void launch_pair_append_shape(GString *out, const struct launch_pair *pair);
