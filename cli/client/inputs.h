/* The INPUT arguments of commands. */
#pragma once
#include "lib/kernel/facts.h"

/* Reads logs, facts files, "-" and build folders (`paths` ends with NULL) into one finished, not
 * yet named set of facts. A log need not have kernels, but folders must have a record.
 * Prints nothing. */
struct facts *inputs_read(const char *const *paths, GError **error);
