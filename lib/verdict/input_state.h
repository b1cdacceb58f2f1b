/* What a build's input can have shown. */
#pragma once
#include "lib/kernel/facts.h"

/* Whether kernels are missing from the build because it failed, its log is cut short, or some of
 * its files are out of date. */
bool build_is_unfinished(const struct facts *facts);

/* Whether its figures were read from compiled code, which holds no diagnostics. */
bool is_from_binary(const struct record *record);
