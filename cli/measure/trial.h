/* Runs two commands in turn until each changed kernel is decided. */
#pragma once
#include "cli/measure/kernel_pairs.h"

struct trial_request {
    const char *commands[2]; /* old and new */
    const char *cupti;
    const struct policy *policy;
    int warm_ups, runs_max; /* of each command */
    int64_t seconds_max;
};

struct trial {
    struct side sides[2];
    struct kernel_pairs *pairs;
    struct profile *profile; /* of the new command, with the measurement */
};

struct trial *trial_run(const struct trial_request *request, GError **error);
void trial_free(struct trial *trial);
typedef struct trial trial_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trial_t, trial_free)
