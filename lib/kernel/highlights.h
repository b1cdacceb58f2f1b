/* What to show of template arguments that are too long to show whole. */
#pragma once
#include "lib/base/span.h"

/* Appends at most `room` bytes: the pieces of `arguments` that most often tell siblings apart, at
 * whatever depth, in their order. Those are the user's own functions and types within a library's
 * templates, then sizes and flags. `arguments` are as in a short name, with their namespaces. */
void highlights_append(GString *out, struct span arguments, size_t room);
