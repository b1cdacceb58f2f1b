/* Finds records that show the patterns of a long policy to be in use, in one pass over symbols. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/store.h"

#define WITNESSES_PER_PATTERN 16

/* Adds to `chosen` the ids of some of `members`, the build's records, for each pattern that names
 * any. Does nothing and returns false if the patterns are so few that a search for each is quicker.
 */
bool witnesses_choose(struct session *session, int64_t project_id, const GArray *members,
                      const struct policy *policy, GHashTable *chosen);
