/* Which kernel of one build is which of another. */
#pragma once
#include "lib/match/pair.h"
#include "lib/policy/policy.h"
#include "lib/profile/profile.h"

/* Returns an array of struct match that mentions every record of both arrays (of named
 * `struct record *`, all of one kind), equal pairs too. The order of the input does not matter,
 * and leaving out pairs that record_compare finds equal changes no other match. */
GArray *match_records(const GPtrArray *before, const GPtrArray *after, const struct policy *policy);

/* Its first step: appends the equal pairs to `matches`, unless that is NULL, and the other records
 * of each build to the two arrays of `rest`, which it sorts. */
void match_equal_records(const GPtrArray *before, const GPtrArray *after, GArray *matches,
                         GPtrArray *rest[2]);

/* Ties a profile of the earlier build to the later, by an array from match_records. */
void match_carry_profile(const GArray *matches, struct profile *profile);

/* "symbol", "key" and so on; NULL for MATCH_NONE. */
const char *match_tier_name(enum match_tier tier);
