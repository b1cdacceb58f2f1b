/* Completes a partial build: the work of an incremental job, which compiled only what changed. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/builds.h"

/* Adds to `facts`, marked as carried, the records of `from` that were not compiled again. If `from`
 * failed or lacks shards, what it did compile counts too, and then the builds before it, back to a
 * complete one. Afterwards all of `facts` is named. `build` is the one that `facts` make. */
bool carry_forward(struct session *session, const struct build *build, const struct build *from,
                   const struct policy *policy, struct facts *facts, GError **error);

/* Adds to `facts`, as its own, what only another attempt of the same job compiled. `facts` must not
 * outlive `attempt`. */
bool carry_from_attempt(struct facts *attempt, const struct policy *policy, struct facts *facts,
                        GError **error);

/* Notes it if records were carried for a file that the commit changed. `paths` are from the top of
 * the repository, ended by NULL, and may be NULL. */
void carry_note_changed_files(struct facts *facts, const char *const *paths);

/* Sets the build's counts of records. Fails if there are too many. */
bool carry_count_records(struct build *build, const struct facts *facts, GError **error);

/* Completes again those of the builds that are partial, and in turn the partial builds after any
 * that changed. `build_ids` is used up. */
bool carry_refresh(struct session *session, GArray *build_ids, GError **error);
