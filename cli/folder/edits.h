/* Which of a project's files have changed since an output was made. File times say so, as they do
 * for Make, except in a checkout that is younger than the output and all beside it. There only git
 * can. Times are as from path_time. */
#pragma once
#include "cli/folder/piece.h"
#include "cli/vcs/checkout.h"

/* Borrows `checkout`, which may be NULL, and the paths of the build's outputs and their sources. */
struct edits *edits_new(struct checkout *checkout, GPtrArray *outputs, GPtrArray *sources);
void edits_free(struct edits *edits);

bool edits_changed_since(struct edits *edits, const char *path, const struct piece *piece);
/* False if no tracked source or header has, which spares finding an output's headers. */
bool edits_may_have_changed_since(struct edits *edits, int64_t made);

/* The name of a Makefile whose flags for nvcc have changed, and which may compile the piece's
 * source. */
const char *edits_changed_flags(struct edits *edits, const struct piece *piece);

/* What objects that are built together share: "CMakeFiles/lib" for CMake's, else their folder. */
char *edits_object_folder(const char *path);
