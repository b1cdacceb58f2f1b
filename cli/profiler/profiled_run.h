/* Runs a command with its kernel launches recorded. */
#pragma once
#include "lib/profile/profile.h"

struct profiled_run {
    int wait_status;
    struct profile *profile; /* of all its processes; it may be empty */
    GPtrArray *problems;     /* sentences on what is missing from it, and why */
};

void profiled_run_free(struct profiled_run *run);
typedef struct profiled_run profiled_run_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profiled_run_t, profiled_run_free)

/* The command keeps the caller's input and output. `cupti` is a folder to look in first, or NULL.
 * Fails only if the command cannot be tried. */
struct profiled_run *profiled_run_start(char **command, const char *cupti, GError **error);
