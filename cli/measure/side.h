/* One of the two commands that are measured, and what its runs have shown. */
#pragma once
#include "cli/profiler/loaded_kernels.h"

struct sample {
    GQuark shape;              /* equal for equal grids, blocks and dynamic shared memory */
    float duration_ns, own_ns; /* as in struct timed_launch */
};

struct side {
    const char *label; /* "old" or "new" */
    const char *command;
    const char *cupti;
    /* These two come from the first timed run, when a JIT's cache is as warm as in the rest. */
    struct loaded_kernels *kernels;
    GPtrArray *launched;     /* its records, in order of first launch */
    struct profile *profile; /* of the fastest run, without fingerprints */
    GArray *total_ns;        /* double, for each run; launches that overlap count once */
    GPtrArray *runs;         /* for each, a GHashTable from a record to its samples */
    GPtrArray *problems;     /* sentences on what any run lacks */
};

struct side side_start(const char *label, const char *command, const char *cupti);
void side_clear(struct side *side);

/* Fails if the command does, or launches nothing. An interrupt ends the process. */
bool side_run(struct side *side, bool is_warm_up, GError **error);

/* A GArray of struct sample in order of launch, or NULL if that run did not launch the kernel. */
const GArray *side_samples(const struct side *side, int run, const struct record *kernel);
