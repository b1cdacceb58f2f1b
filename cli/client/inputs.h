/* The INPUT arguments of commands. `paths` ends with NULL, and holds files, folders and "-". */
#pragma once
#include "cli/command.h"
#include "lib/input/binary/binary_reader.h"

/* Reads them into one finished, not yet named set of facts. PTX is assembled for the GPUs that
 * --gpu or the policy names. A file need not have kernels, but folders must have a record. */
struct facts *inputs_load(const struct invocation *invocation, const char *const *paths,
                          GError **error);

enum compared_side {
    COMPARED_OLD,
    COMPARED_NEW,
};

/* The same for one side of a comparison. inputs_load holds a folder against the work tree, unless
 * --commit names another; this does so only for a new side that lies in the repository. */
struct facts *inputs_load_compared(const struct invocation *invocation, const char *path,
                                   enum compared_side side, GError **error);

/* Gives `visit` each cubin and PTX text, one at a time, also those that are copies. */
bool inputs_visit_code(const char *const *paths, code_visitor *visit, void *data, GError **error);
