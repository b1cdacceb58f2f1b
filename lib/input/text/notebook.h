/* Jupyter notebooks, whose cells may hold the output of a build. */
#pragma once
#include "lib/base/span.h"

#define NOTEBOOK_BYTES_MAX (64 * 1024 * 1024)

/* Whether text that starts so is a notebook. */
bool notebook_starts(struct span text);

/* Gives `sink` what the cells printed, and none of their source. */
bool notebook_read(struct span notebook, span_sink *sink, void *context, GError **error);
bool notebook_check_size(int64_t bytes, GError **error);
