/* The work on one cubin or PTX text that any thread can do. */
#pragma once
#include "lib/input/binary/read_options.h"

struct code_job {
    const struct read_options *options;
    struct code_entry entry;
    struct code code;   /* the job fills in the bytes and the architecture */
    GBytes *bytes;      /* as stored, and then expanded for as long as they are needed */
    char *assemble_for; /* "sm_90", for PTX that a target would run */
    bool lists_only;    /* PTX that is not to be assembled */

    struct facts *facts; /* NULL after an error, and for a visitor */
    char **kernels;      /* the symbols in PTX that gave no facts, or NULL */
    GError *error;
};

void code_job_run(struct code_job *job);
void code_job_clear(struct code_job *job);
