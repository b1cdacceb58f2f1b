/* A record's occupancy under a policy: on which GPU, at which block size, and why that one. */
#pragma once
#include "lib/occupancy/occupancy.h"
#include "lib/policy/policy.h"
#include "lib/profile/profile.h"

/* A request's flags, which win over the policy. NULL or UNKNOWN where not given. */
struct launch_overrides {
    const struct gpu *gpu;
    int32_t block_size;
    int32_t dynamic_smem;
};

/* The first that is known counts. */
enum block_size_source {
    BLOCK_SIZE_FLAG,
    BLOCK_SIZE_REQUIRED, /* the kernel can be launched with no other, as a JIT's cannot */
    BLOCK_SIZE_POLICY,
    BLOCK_SIZE_PROFILE,
    BLOCK_SIZE_LAUNCH_BOUNDS,
    BLOCK_SIZE_BEST,
};

/* A plain value: it points to nothing that is freed. */
struct assessment {
    const struct gpu *gpu; /* NULL if occupancy is unknown; the rest is then zero */
    enum block_size_source block_size_source;
    struct occupancy_input input;
    struct occupancy occupancy;
    struct headroom headroom;
    const struct gpu *unusable_gpu; /* the one asked for, if it would not load this code */
};

/* Remembers results, so that 200,000 records are quick. For one thread at a time. Borrows the
 * policy. `overrides` may be NULL. */
struct assessor *assessor_new(const struct policy *policy,
                              const struct launch_overrides *overrides);
void assessor_free(struct assessor *assessor);
typedef struct assessor assessor_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(assessor_t, assessor_free)

/* Both are optional, and borrowed. With the named records of the whole build, a GPU counts only for
 * the code that it would load. With a profile, kernels are launched as it says. */
void assessor_use_build(struct assessor *assessor, const struct facts *facts);
void assessor_use_profile(struct assessor *assessor, const struct profile *profile);
/* The earlier build's own profile, given only where the later has its own too. */
void assessor_use_earlier_profile(struct assessor *assessor, const struct profile *profile);

/* For the first target GPU that loads the record, or else for its own architecture; at its
 * costliest launch. */
struct assessment assessor_assess(struct assessor *assessor, const struct record *record);

/* The same without the headroom, which costs far more than the rest. */
struct assessment assessor_assess_briefly(struct assessor *assessor, const struct record *record);

const struct policy *assessor_policy(const struct assessor *assessor);
const struct profile *assessor_profile(const struct assessor *assessor);
/* The GPU of the request's flag, or else the policy's. Ended by NULL. */
const struct gpu *const *assessor_targets(const struct assessor *assessor);
/* Whether any of them also runs the code of older architectures. */
bool assessor_targets_choose_code(const struct assessor *assessor);

/* What the profile says of a kernel, or NULL. `record` may be NULL. */
const struct kernel_runs *assessor_runs(const struct assessor *assessor,
                                        const struct record *record);
/* How the earlier record of a pair was launched: its build's own runs, or else `later`. */
const struct kernel_runs *assessor_earlier_runs(const struct assessor *assessor,
                                                const struct record *before,
                                                const struct kernel_runs *later);
/* The same as assessor_assess with the runs given, for a kernel that the profile knows by its name
 * in another build. */
struct assessment assessor_assess_at(struct assessor *assessor, const struct record *record,
                                     const struct kernel_runs *runs);

/* Lists the targets that load the record, or else its own architecture, and returns how many: 0 if
 * occupancy is unknown. */
size_t assessor_gpus(const struct assessor *assessor, const struct record *record,
                     const struct gpu *gpus[POLICY_TARGETS_MAX]);

/* Fills in `input` and `block_size_source` alone. `settings` are the policy's for the record, and
 * `recorded` is one of its launches in the profile, or NULL. */
struct assessment assessor_launch(const struct assessor *assessor, const struct record *record,
                                  const struct settings *settings, const struct launch *recorded);

/* False if the record is within every budget whatever its name, which need not be known.
 * The assessor must have the profile that the record would be judged with. */
bool assessor_may_break_budget(struct assessor *assessor, const struct record *record);

/* NULL if it cannot be computed. The result lives as long as the assessor. */
const struct occupancy *assessor_occupancy(struct assessor *assessor, const struct gpu *gpu,
                                           const struct occupancy_input *input);

/* As occupancy_most_registers and occupancy_most_smem. */
int32_t assessor_most_registers(struct assessor *assessor, const struct gpu *gpu,
                                const struct occupancy_input *input, int warps);
int32_t assessor_most_smem(struct assessor *assessor, const struct gpu *gpu,
                           const struct occupancy_input *input, int warps);
