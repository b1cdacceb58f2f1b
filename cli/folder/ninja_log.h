/* What Ninja remembers of its past runs in a folder: .ninja_log and .ninja_deps. */
#pragma once
#include "cli/folder/step.h"

/* From each output, as steps_path gives it, to the uint64_t that ninja_hash_command gave for the
 * command that made it; or to NULL, where a later Ninja hashed it in another way. */
GHashTable *ninja_read_log(struct steps *steps, const char *folder, const char *log_folder);
uint64_t ninja_hash_command(const char *command);

/* Adds to the steps that have a source the headers below `project` that their compilers read. */
void ninja_read_headers(struct steps *steps, const char *folder, const char *log_folder,
                        const char *project);
