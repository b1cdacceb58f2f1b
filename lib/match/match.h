/* Which kernel of one build is which of another. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/profile/profile.h"

enum match_tier {
    MATCH_NONE,
    MATCH_SYMBOL,
    MATCH_KEY,
    MATCH_PARAMETERS,
    MATCH_TEMPLATE,
    MATCH_ALIAS,
    MATCH_CODE,
    /* match_records does not give these, which are only likely. */
    MATCH_INSTANTIATION,
    MATCH_FILE,
};

struct match {
    const struct record *before; /* NULL: added. May recur: one kernel can become several. */
    const struct record *after;  /* NULL: removed. Never recurs. */
    enum match_tier tier;
    bool doubtful;
};

/* Returns an array of struct match that mentions every record of both arrays (of named
 * `struct record *`, all of one kind), equal pairs too. The order of the input does not matter,
 * and leaving out pairs that record_compare finds equal changes no other match. */
GArray *match_records(const GPtrArray *before, const GPtrArray *after, const struct policy *policy);

/* Its first step: appends the equal pairs to `matches`, unless that is NULL, and the other records
 * of each build to the two arrays of `rest`, which it sorts. */
void match_equal_records(const GPtrArray *before, const GPtrArray *after, GArray *matches,
                         GPtrArray *rest[2]);

/* "Debug" or "Release" for a kernel of a build folder, or NULL. Those of two are never paired. A
 * JIT kernel's configuration is another matter: it has no source, and may change. */
const char *build_configuration(const struct record *record);

/* Ties a profile of the earlier build to the later, by an array from match_records. */
void match_carry_profile(const GArray *matches, struct profile *profile);

/* "symbol", "key" and so on; NULL for MATCH_NONE. */
const char *match_tier_name(enum match_tier tier);
