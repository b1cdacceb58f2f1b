/* Finds the sources of binaries in folders that were built without the launcher, and names them as
 * the launcher would. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Borrows the resolved paths of the folders, and of the files in them. */
struct source_finder *source_finder_new(const GPtrArray *roots, const GPtrArray *files);
void source_finder_free(struct source_finder *finder);
typedef struct source_finder source_finder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_finder_t, source_finder_free)

/* The source of code in the file at `path`, or in its `member`. `name` is what the file itself
 * calls it. Those two may be NULL, and so is the result if no one file of the project fits. */
char *source_finder_name(struct source_finder *finder, const char *path, const char *member,
                         const char *name);

/* Whether compile_commands.json gives the object a source that has since been deleted. */
bool source_finder_is_orphan(struct source_finder *finder, const char *path);
