/* A build folder may gain a configuration, such as Debug, whose kernels have no past. */
#pragma once
#include "lib/verdict/comparison.h"

/* Softens the failures for spills in such a configuration. `kernel_matches` are as judge_build's.
 */
void soften_new_configurations(struct comparison *comparison, const GArray *kernel_matches);

/* As judge_needs_all_records. */
bool configurations_need_all_records(const struct judge_request *request);
