/* Finds records that show the patterns of a long policy to be in use, in one pass over symbols. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/store.h"

#define WITNESSES_PER_PATTERN 16

/* Looks among `members`, the build's records, for what each pattern names. Adds a section's line to
 * `used_lines` where a name settles it, and else some records' ids to `chosen`. Does nothing and
 * returns false if the patterns are so few that a search for each is quicker. */
bool witnesses_choose(struct session *session, int64_t project_id, const GArray *members,
                      const struct policy *policy, GHashTable *chosen, GHashTable *used_lines);
