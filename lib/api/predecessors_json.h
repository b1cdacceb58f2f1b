/* The earlier records of a comparison, whole, for a client that judges trials against them. */
#pragma once
#include "lib/verdict/judge.h"

/* An object. `facts` is the text of a facts file with the predecessors of the changed kernels.
 * `successors` has, for each of those in turn, the `symbol`, `arch` and `source` that it has now;
 * and after them those of the new kernels. */
json_t *predecessors_json(const struct comparison *comparison);
