/* The order of builds. Each follows the nearest build of its variant along first parents. Where
 * ancestry does not say, it is assumed to follow the build before it in time on its branch, or on
 * the branch that it is merged into. */
#pragma once
#include "lib/store/builds.h"

/* Links a new build to the one before it. Returns false, having done nothing, if a stored build
 * might come after it: the caller then links them all. */
bool store_link_newest(struct session *session, const struct build *build);
/* Links every build of the project again, and rewinds the regression indexes that this changes.
 * Adds the builds that now follow another to `moved_ids`, which may be NULL. */
void store_link_all(struct session *session, int64_t project_id, GArray *moved_ids);
/* The id of the build before this one in time on its branch, whatever the ancestry says; or 0. */
int64_t store_before_on_branch(struct session *session, const struct build *build);
/* The ids of the builds that follow this one directly. */
GArray *store_list_next(struct session *session, int64_t build_id);

/* The commit that the branch was last seen to point at, or NULL. */
char *store_branch_pointer(struct session *session, int64_t project_id, const char *branch);
/* Ignored if the branch has been seen at a later time. */
void store_set_branch_pointer(struct session *session, int64_t project_id, const char *branch,
                              const char *commit, int64_t time);
void store_forget_branch_pointer(struct session *session, int64_t project_id, const char *branch);

/* The id of the nearest build from where the branch was last seen to point. If that is not known:
 * of its newest build that no other of its builds follows. 0 if it has none of this variant. */
int64_t store_branch_head(struct session *session, int64_t project_id, const char *branch,
                          const char *variant);
/* That build if it is complete, else the nearest complete one before it. NULL if there is none.
 * Adds the builds passed over to `*skipped`, which may be NULL. */
struct build *store_nearest_complete(struct session *session, int64_t build_id, int *skipped);
/* The id of the build that a stored or planned one follows, or would follow. */
int64_t store_find_previous(struct session *session, const struct build *build);
