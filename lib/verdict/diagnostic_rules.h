/* The rule on the compiler's warnings and errors. */
#pragma once
#include "lib/verdict/comparison.h"

/* Adds a finding for each new diagnostic that matters. `matches` are those of the kernels. */
void judge_diagnostics(struct comparison *comparison, const struct judge_request *request,
                       const GArray *matches);

/* As judge_needs_all_records. */
bool diagnostics_need_all_records(const struct judge_request *request);

/* Equal for the same complaint about the same kernel, wherever its line moves and whatever its
 * figures. `kernel_key` is "" where it names no kernel. Free the result. */
char *diagnostic_identity(const struct record *diagnostic, const char *kernel_key);
