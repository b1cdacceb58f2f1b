/* Finds the sources of binaries in folders that were built without the launcher, and names them as
 * the launcher would. */
#pragma once
#include "cli/folder/survey.h"

/* Borrows the survey. */
struct source_finder *source_finder_new(const struct survey *survey);
void source_finder_free(struct source_finder *finder);
typedef struct source_finder source_finder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_finder_t, source_finder_free)

/* The source of code in the file at `path`, or in its `member`. `name` is what the file itself
 * calls it. Those two may be NULL, and so is the result if no one file of the project fits.
 * `*source_path` is set if that file is there. */
char *source_finder_name(struct source_finder *finder, const char *path, const char *member,
                         const char *name, char **source_path);
