/* The INPUT arguments of commands. `paths` ends with NULL, and holds files, folders and "-". */
#pragma once
#include "cli/command.h"
#include "lib/input/binary/binary_reader.h"

/* Reads them into one finished, not yet named set of facts. PTX is assembled for the GPUs that
 * --gpu or the policy names. A file need not have kernels, but folders must have a record. */
struct facts *inputs_load(const struct invocation *invocation, const char *const *paths,
                          GError **error);

/* Gives `visit` each cubin and PTX text, one at a time, also those that are copies. */
bool inputs_visit_code(const char *const *paths, code_visitor *visit, void *data, GError **error);
