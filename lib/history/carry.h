/* Completes a partial build: the work of an incremental job, which compiled only what changed. */
#pragma once
#include "lib/kernel/source_versions.h"
#include "lib/policy/policy.h"
#include "lib/store/builds.h"

/* After a file's path, names the source version that stands for its headers and flags. */
#define CARRY_INPUTS_SUFFIX "#inputs"

/* Adds to `facts`, marked as carried, the records of `from` that were not compiled again. If `from`
 * failed or lacks shards, what it did compile counts too, and then the builds before it, back to a
 * complete one. Afterwards all of `facts` is named. `build` is the one that `facts` make,
 * and `given` its files; if that is NULL or empty, they are the stored ones. A deleted file's
 * records are left out, and one that has changed, or whose headers or flags have, is added to the
 * outdated ones. */
bool carry_forward(struct session *session, const struct build *build, const struct build *from,
                   const struct source_versions *given, const struct policy *policy,
                   struct facts *facts, GError **error);

/* Adds to `facts`, as its own, what only another attempt of the same job compiled. `facts` must not
 * outlive `attempt`. */
bool carry_from_attempt(struct facts *attempt, const struct policy *policy, struct facts *facts,
                        GError **error);

/* Sets the build's counts of records. Fails if there are too many. */
bool carry_count_records(struct build *build, const struct facts *facts, GError **error);

/* Completes again those of the builds that are partial, and in turn the partial builds after any
 * that changed. `build_ids` is used up. */
bool carry_refresh(struct session *session, GArray *build_ids, GError **error);
