/* A short cut for the commonest match, which needs no memory for candidates. */
#pragma once
#include "lib/match/pair.h"

/* Takes out of the two arrays, which are sorted by record_compare, each pair that alone has its
 * symbol, architecture and file, and appends it to `matches`. */
void match_same_symbols(GPtrArray *rest[2], GArray *matches);
