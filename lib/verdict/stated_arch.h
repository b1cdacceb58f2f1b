/* cuobjdump names no architecture for a lone cubin, and what its shared memory means depends on it.
 */
#pragma once
#include "lib/verdict/comparison.h"

/* In each of `matches` where only one record states an architecture, replaces the other by a copy
 * that has it too. Returns the copies, which must live as long as the matches. */
GPtrArray *share_stated_archs(GArray *matches);
