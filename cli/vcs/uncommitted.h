/* The changes in a work tree that can bear on device code. A stamped version is not among them. */
#pragma once
#include "cli/vcs/checkout.h"

struct uncommitted {
    GPtrArray *changed;   /* the names of tracked files that differ from HEAD's */
    GPtrArray *untracked; /* those of sources that git neither tracks nor ignores */
    /* Stands in for a commit: the same for the same changes to the same HEAD. NULL if both lists
     * are empty. */
    char *label;
};

/* Of the repository around `folder`. Both lists are empty if there is none. */
struct uncommitted *uncommitted_find(const char *folder);
void uncommitted_free(struct uncommitted *work);
typedef struct uncommitted uncommitted_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uncommitted_t, uncommitted_free)
