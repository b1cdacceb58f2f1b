/* A comparison as JSON. */
#pragma once
#include "lib/verdict/judge.h"

/* The API's comparison object, without the members that describe stored builds. */
json_t *comparison_json(const struct comparison *comparison);
/* The same with no more than the `limit` worst changes. The summary still counts all. */
json_t *comparison_json_limited(const struct comparison *comparison, size_t limit);
