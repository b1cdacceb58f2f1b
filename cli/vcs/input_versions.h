/* What a commit's .cu files hold, for the parameter source_versions. A depth-1 clone can say this
 * much, though it cannot say what changed. */
#pragma once
#include "lib/base/json.h"

/* An array of "VERSION PATH". If the commit is the one checked out, each file has a second item,
 * whose path ends in CARRY_INPUTS_SUFFIX, for the headers that it may include and the flags that
 * the build's scripts may give it; and SOURCE_LINE_SUM comes last. NULL if there are none, or too
 * many. */
json_t *input_versions_list(const char *folder, const char *commit);
