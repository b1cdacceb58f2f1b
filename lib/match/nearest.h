/* An added kernel may be another's copy or successor, though no tier of matching proves it. */
#pragma once
#include "lib/match/match.h"

/* The kernels of either build whose symbol and architecture it has more often than the other.
 * Leaving out records that are equal in both does not change the result. */
GPtrArray *match_list_surplus(const struct facts *before, const struct facts *after);

/* Each of these returns a struct match for the added kernels among `matches` that have such a
 * relative. */

/* Another copy of its symbol, which both builds have. Equal records of the `surplus` kernels'
 * symbols must be among the matches. */
GArray *match_nearest_copies(const GArray *matches, const GPtrArray *surplus);
/* A removed instantiation of its template, a removed kernel of much the same name, or the only
 * kernel that left its file. */
GArray *match_nearest_removed(const GArray *matches);

/* A struct match for each removed kernel among `matches` that may have merged with a copy that
 * stays, since binaries show equal copies as one. Its `after` is the lightest such copy. */
GArray *match_merged_copies(const GArray *matches);

/* Whether it is a guess of match_nearest_removed. */
bool match_is_likely(const struct match *match);
