/* The sources that git once tracked, and that are gone from the work tree. */
#pragma once
#include "cli/vcs/checkout.h"

/* Set `checkout`, which may be NULL. git is asked on first use. */
struct deletions {
    const struct checkout *checkout;
    GHashTable *by_file_name;
};

void deletions_clear(struct deletions *deletions);

struct deletion {
    char *name;       /* from the top of the repository */
    char *renamed_to; /* or NULL */
};

/* Those with that last part, or NULL. */
const GPtrArray *deletions_find(struct deletions *deletions, const char *file_name);
/* What the file is called after all its renames, or NULL if it is gone for good. */
const char *deletions_present_name(struct deletions *deletions, const struct deletion *deletion);
