/* Which builds lie before or after one, and which record of a kernel each of them has. */
#pragma once
#include "lib/store/builds.h"

/* Ascending: the ids of this build and of all those that it follows. Empty for id 0. */
GArray *store_builds_up_to(struct session *session, int64_t build_id);
/* The ids of the last `limit` builds that follow this one on the branch it was first built on. */
GArray *store_builds_after(struct session *session, int64_t build_id, int64_t limit);
/* Ascending: the ids of the last `limit` later builds of its branch and variant that do not follow
 * it, as after a forced push. */
GArray *store_builds_beside(struct session *session, int64_t build_id, int64_t limit);

/* Adds to `facts` the records among `members`, as store_set_members has them, that are of the
 * kind, key and source of `record`: one for each architecture and configuration. */
void store_load_namesakes(struct session *session, int64_t project_id, const GArray *members,
                          const struct record *record, struct facts *facts);
/* Of those, the one with the architecture and configuration of `record`, or NULL. It lives as
 * long as `memory`. */
const struct record *store_load_counterpart(struct session *session, int64_t project_id,
                                            const GArray *members, const struct record *record,
                                            struct facts *memory);
/* Whether any build has had a kernel with the key of this stored record in another file. */
bool store_has_namesake_elsewhere(struct session *session, int64_t record_id);
