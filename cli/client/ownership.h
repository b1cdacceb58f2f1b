/* Whether kernels are the user's own, or come in someone else's binaries. */
#pragma once
#include "lib/kernel/facts.h"

/* True for a library or package whose kernels the current folder and its repository do not hold
 * the source of. `facts` are named, and were read from `path`. */
bool kernels_are_foreign(const char *path, const struct facts *facts);
