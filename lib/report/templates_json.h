/* A comparison's changes, summed up by template. */
#pragma once
#include "lib/verdict/change_filter.h"

#define TEMPLATES_LISTED_MAX 500

/* For the first TEMPLATES_LISTED_MAX templates among `changes` (const struct change *). */
json_t *templates_json(const struct comparison *comparison, const GPtrArray *changes);
