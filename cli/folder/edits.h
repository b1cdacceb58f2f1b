/* Which of a project's files have changed since an output was made. File times say so, as they do
 * for Make, except in a checkout that is younger than the whole build. There only git can. Times
 * are as from path_time. */
#pragma once
#include "cli/vcs/checkout.h"

/* Borrows `checkout`, which may be NULL, and the paths of the build's outputs and their sources. */
struct edits *edits_new(struct checkout *checkout, GPtrArray *outputs, GPtrArray *sources);
void edits_free(struct edits *edits);

bool edits_changed_since(struct edits *edits, const char *path, int64_t made);
/* False if no tracked source or header has, which spares finding an output's headers. */
bool edits_may_have_changed_since(struct edits *edits, int64_t made);

/* The name of a Makefile whose flags for nvcc have changed, and which may compile `source`. */
const char *edits_changed_flags(struct edits *edits, const char *source, int64_t made);

struct deletion {
    char *name;       /* from the top of the repository */
    char *renamed_to; /* or NULL */
};

/* The sources with that last part that git once tracked and that are gone, or NULL. */
const GPtrArray *edits_deletions(struct edits *edits, const char *file_name);
