/* The shortest way to turn one list of texts into another. */
#pragma once
#include <glib.h>

enum diff_step {
    STEP_KEEP = ' ',
    STEP_REMOVE = '-',
    STEP_ADD = '+',
};

/* Returns a string of enum diff_step. Lists that differ in thousands of places are replaced whole,
 * apart from their common start and end. */
GString *line_diff(const GPtrArray *before, const GPtrArray *after);
