/* What the build systems of some folders build now, and from what. */
#pragma once
#include "cli/folder/step.h"
#include "cli/vcs/checkout.h"

struct plan {
    struct steps *steps;
    GPtrArray *configuring; /* the steps that write build files */
    GPtrArray *tops;        /* the folders whose build files list all that is built */

    struct checkout *checkout;
    GHashTable *dependency_files;
    const char *here;
    int64_t newest_script; /* the time of the newest tracked file that a configuring step reads */
};

/* `files` are all the paths below `roots`. Borrows them, `checkout`, which may be NULL, and the
 * folder that the build was started in. */
struct plan *plan_read(const GPtrArray *roots, const GPtrArray *files, struct checkout *checkout,
                       const char *here);
void plan_free(struct plan *plan);

/* True only if it is certain that nothing builds the file any more. */
bool plan_dropped(const struct plan *plan, const char *path);

/* The step that makes `output`, with the headers from its dependency file; or NULL. */
const struct step *plan_step_with_headers(struct plan *plan, const char *output);
