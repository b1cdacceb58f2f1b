/* Finds the stored build that a user means. */
#pragma once
#include "lib/store/builds.h"

/* `commit` may be abbreviated. With no variant: the default one, or the only one that the commit
 * has. */
struct build *build_lookup(struct session *session, int64_t project_id, const char *commit,
                           const char *variant, GError **error);
