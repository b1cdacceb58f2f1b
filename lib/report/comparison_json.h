/* A comparison as the API gives it. */
#pragma once
#include "lib/verdict/change_filter.h"

/* Everything but `changes`, which can be too many to hold as JSON at once. */
json_t *comparison_head_json(const struct comparison *comparison,
                             const struct change_selection *selection);
/* One of `changes`. */
json_t *change_json(const struct comparison *comparison, const struct change *change);

/* The whole, with only the `limit` worst changes. */
json_t *comparison_json_limited(const struct comparison *comparison, size_t limit);
