/* Commands that compile one file's device code again, for one architecture, into the scratch
 * folder. */
#pragma once
#include "cli/advice/jobs.h"
#include "cli/advice/kernel_code.h"

enum product {
    PRODUCT_PREPROCESSED, /* nvcc only */
    PRODUCT_PTX,
    PRODUCT_CUBIN,
};

/* Adds a job that runs the code's command, with line numbers, on `input` or else on its source.
 * `input` is PTX or preprocessed source, which only nvcc takes. */
const struct job *recompile_source(struct jobs *jobs, const struct kernel_code *code,
                                   enum product product, const char *input);

/* Adds a job that makes a cubin of a PTX file, and reports as `-v` does. It uses the code's own
 * toolkit and flags where those are known. `ptxas_options` is a file of more of them, or NULL. */
const struct job *recompile_ptx(struct jobs *jobs, const struct kernel_code *code, const char *ptx,
                                const char *ptxas_options, GError **error);
