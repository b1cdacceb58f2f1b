/* The kernels that a command loaded, and which of them each launch is of. A launch states only a
 * symbol and a few figures, so kernels that those cannot tell apart count as one. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/profile/profile.h"

struct loaded_kernels {
    struct facts *facts;   /* kernels only, not yet named */
    GHashTable *by_symbol; /* to a GPtrArray of their records */
};

/* Reads the cubins at `paths`, passing over any that it cannot. A launch in `profile` that none of
 * them holds gets a record without code. */
struct loaded_kernels *loaded_kernels_read(const GPtrArray *paths, const struct profile *profile);
void loaded_kernels_free(struct loaded_kernels *kernels);

/* NULL for a kernel that the run in which they were read did not have. */
const struct record *loaded_kernels_find(const struct loaded_kernels *kernels,
                                         const struct observation *seen);

/* A copy of a plain profile in which each launch has its kernel's fingerprint. */
struct profile *loaded_kernels_label(const struct loaded_kernels *kernels,
                                     const struct profile *profile);
