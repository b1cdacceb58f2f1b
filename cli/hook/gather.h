/* Collects what build folders hold into one build: the launcher's record files, and any binaries
 * that those do not describe. */
#pragma once
#include "cli/hook/local_input.h"

struct gather_request {
    const char *const *folders; /* ended by NULL */
    /* Or NULL. A folder with copies of the record files just written: they count wherever their
     * outputs are, or were. */
    const char *copy_folder;
    char **command; /* that has just built the folders and succeeded, or NULL */
    /* They hold the build of some other commit, so the work tree says nothing of them. */
    bool is_of_another_tree;
    const char *here; /* the resolved folder that they were built from; NULL for the current one */
    bool needs_code;  /* folders without any are an error */
};

/* Reads the folders into `facts`, which `local` also reads into, and ends that input. Files that
 * are left over or out of date become gaps. */
bool gather_folders(const struct gather_request *request, struct facts *facts,
                    struct local_input *local, GError **error);
