/* Applies a survey's decisions to the code that was read, and adds those that need that code: which
 * device links are older than their parts, and which JIT compiles are from an earlier run. */
#pragma once
#include "cli/folder/survey.h"
#include "lib/kernel/facts.h"

/* Takes what `select` in struct read_options is given. */
void selection_apply(struct survey *survey, GPtrArray *code_files, struct facts *found);

/* Gives the kernels and functions in [first, end) of one kind their configuration. */
void selection_label(struct facts *facts, enum record_kind kind, size_t first, size_t end,
                     const char *configuration);

/* Adds a gap for each file that is left over or out of date. */
void selection_add_gaps(const struct survey *survey, struct facts *facts);
