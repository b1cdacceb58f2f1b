/* The lines in which a build tool says what it is doing. */
#pragma once
#include "lib/base/span.h"

enum step_type {
    STEP_COMPILE,     /* of CUDA code */
    STEP_DEVICE_LINK, /* which may run ptxas, on no one file */
    STEP_TARGET_BUILT,
    STEP_OTHER,
};

struct build_step {
    enum step_type type;
    uint64_t tag;        /* see prefix_tag */
    bool output_follows; /* the tool prints each step's output whole, right after this line */
    bool is_command;     /* echoed, rather than described */
    bool may_be_silent;  /* a command without a flag that asks for resource usage */
    bool relocatable;    /* it compiles with -rdc, or links what was */
    char *source;        /* the same in any build folder and with any generator; NULL if unknown */
    char *target;        /* CMake's, or NULL */
};

void build_step_clear(struct build_step *step);
typedef struct build_step build_step_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(build_step_t, build_step_clear)

/* Reads a line with a progress mark: "[ 16%] ..." or "[3/20] ...". */
bool build_step_read_progress(struct span line, struct build_step *step);

/* Reads a line in which a step is described, or a compiler is named, at `cue`. */
bool build_step_read(struct span line, const char *cue, struct build_step *step);
