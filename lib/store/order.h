/* The order of builds. Each follows the nearest build of its variant along first parents. Where
 * ancestry does not say, it is assumed to follow the build before it in time on its branch, or on
 * the branch that it is merged into. */
#pragma once
#include "lib/store/builds.h"

/* Links a new build to the one before it. Returns false, having done nothing, if a stored build
 * might come after it: the caller then links them all. */
bool store_link_newest(struct session *session, const struct build *build);
/* Links every build of the project again, and rewinds the regression indexes that this changes. */
void store_link_all(struct session *session, int64_t project_id);

/* The id of the newest build of a branch that no other build of it follows; 0 if it has none. */
int64_t store_branch_head(struct session *session, int64_t project_id, const char *branch,
                          const char *variant);
/* That build if it is complete, else the nearest complete one before it. NULL if there is none.
 * Adds the builds passed over to `*skipped`, which may be NULL. */
struct build *store_nearest_complete(struct session *session, int64_t build_id, int *skipped);
/* The id of the build that a stored or planned one follows, or would follow. */
int64_t store_find_previous(struct session *session, const struct build *build);
