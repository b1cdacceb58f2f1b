/* Runs a build command with every CUDA compile in it going through `ptxtrack cc`. */
#pragma once
#include "cli/process.h"
#include "lib/kernel/facts.h"
#include "lib/occupancy/gpu.h"

enum build_output {
    BUILD_OUTPUT_SHOWN,
    BUILD_OUTPUT_TO_STDERR, /* for a caller that needs stdout */
    BUILD_OUTPUT_HIDDEN,
};

struct build_request {
    char **command;
    const char *folder;          /* where it runs */
    const json_t *build_folders; /* where its record files lie; NULL to tell from the command */
    enum build_output output;
    const struct gpu *const *targets; /* to assemble PTX for; ended by NULL, or NULL */
};

struct watched_build {
    struct process_result result;
    /* Finished and not named. `failed` is set only if a compiler is known to have failed. NULL if
     * the build was interrupted or its records cannot be read. */
    struct facts *facts;
    GError *unreadable;
    GString *tail; /* the end of its output */
};

struct watched_build *watched_build_run(const struct build_request *request, GError **error);
void watched_build_free(struct watched_build *build);
typedef struct watched_build watched_build_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(watched_build_t, watched_build_free)

/* Shows the last lines of hidden output, to say why a build failed. */
void watched_build_show_tail(const struct watched_build *build);
