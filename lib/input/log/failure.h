/* The lines, other than those of ptxas and the linker, which say that a build failed. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/record.h"

enum failure_type {
    FAILURE_COMPILER_ERROR, /* of the front end, the host compiler or its linker */
    FAILURE_ERROR_COUNT,    /* which may be all that a filter left of such errors */
    FAILURE_IGNORED,        /* make carries on after the errors before this line */
    FAILURE_STOPPED,        /* the build tool gave up */
    FAILURE_OPEN64,         /* a diagnostic of the front end of CUDA 4 and earlier */
};

struct failure {
    enum failure_type type;
    enum severity severity;
    struct span message;
    struct span file; /* may be empty */
    int32_t line;
};

/* Reads a line in which a word that may report a failure starts at `cue`. */
bool failure_read(struct span line, const char *cue, struct failure *failure);
