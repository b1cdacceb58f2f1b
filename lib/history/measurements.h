/* A stored measurement is of two versions of a kernel, and counts for every build that made that
 * change: the merge of a pull request, or the commit that a nightly job timed later. */
#pragma once
#include "lib/profile/profile.h"
#include "lib/store/builds.h"

/* Fails if all the changed kernels that `profile`, which is matched, timed are other code. */
bool measurements_require_code(const struct profile *profile, const struct build *build,
                               GError **error);

/* The name of the row that holds a measured profile. Free it. */
char *measurements_row_name(const struct profile *profile, const char *shard);

/* Makes the measurements in that row known to other builds. */
void measurements_publish(struct session *session, const struct build *build, const char *row,
                          const struct profile *profile);

/* The variant's measurements of the code that is new in `after`, as a profile that is not matched
 * and that `before` owns; or NULL. */
const struct profile *measurements_of_change(struct session *session, const struct build *build,
                                             struct facts *before, const struct facts *after);
