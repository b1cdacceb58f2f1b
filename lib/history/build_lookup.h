/* Finds the stored builds that a user means. A commit may be abbreviated, or be a tag. */
#pragma once
#include "lib/store/builds.h"

/* The commit's builds, at least one, in order of variant. The array owns them. */
GPtrArray *build_lookup_all(struct session *session, int64_t project_id, const char *commit,
                            GError **error);

/* With no variant: the default one, or the only one that the commit has. */
struct build *build_lookup(struct session *session, int64_t project_id, const char *commit,
                           const char *variant, GError **error);

/* The names of the variants that the commit of `builds`, all that it has, still lacks, going by
 * what the commits before it were built in. */
GPtrArray *build_lookup_missing_variants(struct session *session, const GPtrArray *builds);
