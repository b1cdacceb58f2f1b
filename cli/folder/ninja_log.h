/* What Ninja remembers of its past runs in a folder: .ninja_log and .ninja_deps. */
#pragma once
#include "cli/folder/step.h"

/* From each output, as steps_path gives it, to the uint64_t hash of the command that made it. Sets
 * `version` if there is a log. */
GHashTable *ninja_read_log(struct steps *steps, const char *folder, const char *log_folder,
                           int *version);

/* Adds to the steps that have a source the headers below `project` that their compilers read. */
void ninja_read_headers(struct steps *steps, const char *folder, const char *log_folder,
                        const char *project);
