/* Reads build.ninja. Ninja itself is not asked: even its dry run writes the files that a build
 * file names, and a downloaded folder may come from anyone. */
#pragma once
#include "cli/folder/step.h"

/* Adds the steps of the build files in `folder`, with what Ninja's logs say of them. False if they
 * cannot all be read, or may be only a part of the build. `*configured` is the step that writes
 * them, if there is one. */
bool ninja_read_folder(struct steps *steps, const char *folder, const char *project,
                       struct step **configured);
