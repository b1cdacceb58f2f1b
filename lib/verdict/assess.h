/* A record's occupancy under a policy: on which GPU, at which block size, and why that one. */
#pragma once
#include "lib/occupancy/occupancy.h"
#include "lib/policy/policy.h"

/* A request's flags, which win over the policy. NULL or UNKNOWN where not given. */
struct launch_overrides {
    const struct gpu *gpu;
    int32_t block_size;
    int32_t dynamic_smem;
};

enum block_size_source {
    BLOCK_SIZE_FLAG,
    BLOCK_SIZE_POLICY,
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
};

/* Remembers results, so that 200,000 records are quick. For one thread at a time. Borrows the
 * policy. `overrides` may be NULL. */
struct assessor *assessor_new(const struct policy *policy,
                              const struct launch_overrides *overrides);
void assessor_free(struct assessor *assessor);
typedef struct assessor assessor_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(assessor_t, assessor_free)

/* For the first target GPU that runs the record; with none, for its own architecture. */
struct assessment assessor_assess(struct assessor *assessor, const struct record *record);

/* The same without the headroom, which costs far more than the rest. */
struct assessment assessor_assess_briefly(struct assessor *assessor, const struct record *record);

const struct policy *assessor_policy(const struct assessor *assessor);

/* Lists the targets that run the record, or else its own architecture, and returns how many: 0 if
 * occupancy is unknown. */
size_t assessor_gpus(const struct assessor *assessor, const struct record *record,
                     const struct gpu *gpus[POLICY_TARGETS_MAX]);

/* Fills in `input` and `block_size_source` alone. `settings` are the policy's for the record. */
struct assessment assessor_launch(const struct assessor *assessor, const struct record *record,
                                  const struct settings *settings);

/* NULL if it cannot be computed. The result lives as long as the assessor. */
const struct occupancy *assessor_occupancy(struct assessor *assessor, const struct gpu *gpu,
                                           const struct occupancy_input *input);
