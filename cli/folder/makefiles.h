/* What the text of a project's own Makefiles rules out. They can be understood only by running
 * them, so this goes by the words in them, and only where no other build system is in use. */
#pragma once
#include "cli/folder/survey.h"

/* Whether they list their sources, and not this piece's. */
bool makefiles_omit_source(struct survey *survey, const struct piece *piece);

/* Whether they name the folders that `twin` is in, and either not those of `piece`, or only other
 * objects there. */
bool makefiles_omit_folder(struct survey *survey, const struct piece *piece,
                           const struct piece *twin);
/* The same, and git shows that they once named it. So no command line can have asked for it. */
bool makefiles_dropped_folder(struct survey *survey, const struct piece *piece,
                              const struct piece *twin);

/* The tracked files that are new sources without an object, and that the Makefiles list with the
 * compiled sources beside them. Needs the survey's `edits`. */
GPtrArray *makefiles_list_skipped(struct survey *survey);
