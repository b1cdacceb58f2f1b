/* A kernel with its occupancy, as JSON. */
#pragma once
#include "lib/verdict/assess.h"

/* The API's occupancy object, or JSON null. */
json_t *assessment_json(const struct assessment *assessment);
/* A record with its occupancy; JSON null for NULL. */
json_t *kernel_json(const struct record *record, struct assessor *assessor);
/* The same with the runs given, for a kernel that the profile may know by another name. */
json_t *kernel_json_at(const struct record *record, struct assessor *assessor,
                       const struct kernel_runs *runs);

const char *block_size_source_name(enum block_size_source source);
