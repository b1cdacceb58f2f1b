/* What `tune` found. */
#pragma once
#include "lib/advice/tuning.h"

/* Appends an object for each kernel that was asked for. */
void tuning_append_json(json_t *kernels, const struct tuning *tuning);

/* With `all`, a table for every kernel, and a row also for bounds that give what the next do. */
void tuning_append_text(GString *out, const struct tuning *tuning, bool all);
