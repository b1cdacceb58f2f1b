/* How the launcher compiled an output, kept so that `explain` and `tune` can compile it again.
 *
 * A command line may hold secrets, and a build folder is often uploaded or downloaded. So the
 * command is not in the record file but in a private file of the user's, which names the very
 * record file that was written with it. A copy of that record has no command. */
#pragma once
#include "cli/hook/compile_line.h"

struct local_command {
    char *folder;
    char **variables; /* NAME=VALUE, of those that steer a compiler */
    char **words;     /* the compiler and its options, as `device_words` in struct compile_line */
    char **targets;   /* as in struct compile_line */
    char **sources;   /* resolved paths */
    bool is_clang;
};

/* Call once `record_path` is written. A failure only means that there will be no command. */
void local_command_save(const char *record_path, const struct compile_line *line,
                        const GPtrArray *sources);

/* NULL unless this user's launcher wrote that record file here. The path is resolved. */
struct local_command *local_command_load(const char *record_path);
void local_command_free(struct local_command *command);
