/* Runs a command with its kernel launches recorded. */
#pragma once
#include "cli/command.h"
#include "cli/process.h"
#include "cli/profiler/launch_sequence.h"
#include "cli/profiler/loaded_kernels.h"

/* --cupti. */
extern const struct option_spec cupti_options[];

struct profiling_request {
    char **command;
    const char *cupti; /* a folder to look in first, or NULL */
    bool wants_code;
    bool wants_sequence;
    bool is_quiet; /* it gets no input, and its output is kept and not shown */
};

struct profiled_run {
    struct process_result result;
    struct profile *profile; /* of all its processes, without fingerprints; it may be empty */
    GPtrArray *problems;     /* sentences on what is missing from it, and why */
    /* Each is NULL unless it was asked for. */
    struct loaded_kernels *kernels;
    struct launch_sequence *sequence;
    GString *last_output;
};

void profiled_run_free(struct profiled_run *run);
typedef struct profiled_run profiled_run_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profiled_run_t, profiled_run_free)

/* Fails only if the command cannot be tried. */
struct profiled_run *profiled_run_start(const struct profiling_request *request, GError **error);
