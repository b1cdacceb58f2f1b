/* Finds the stored builds that a user means. A commit may be abbreviated, or be a tag. */
#pragma once
#include "lib/store/builds.h"

/* The commit's builds, at least one, in order of variant. The array owns them. */
GPtrArray *build_lookup_all(struct session *session, int64_t project_id, const char *commit,
                            GError **error);

/* With no variant: the default one, or the only one that the commit has. */
struct build *build_lookup(struct session *session, int64_t project_id, const char *commit,
                           const char *variant, GError **error);

/* `index` may be NULL. */
bool builds_have_variant(const GPtrArray *builds, const char *variant, guint *index);
