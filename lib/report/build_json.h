/* Stored builds and kernels as the API shows them. */
#pragma once
#include "lib/history/baseline.h"
#include "lib/verdict/assess.h"

/* JSON null for NULL, or for an id that is no build's. */
json_t *build_json(const struct build *build);
json_t *build_json_by_id(struct session *session, int64_t build_id);
/* The build's "tags" member alone. */
json_t *tags_json(const struct build *build);

/* Adds "build" and "baseline" to a comparison's object. */
void comparison_json_add_builds(json_t *comparison, const struct build *build,
                                const struct baseline *baseline);

/* The members that say which kernel a record is. */
json_t *identity_json(const struct record *record);

/* "2031-01-31T16:00:00Z". */
json_t *time_json(int64_t seconds);
