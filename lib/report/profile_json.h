/* Which profile an answer rests on, and how well it fits. */
#pragma once
#include "lib/base/json.h"
#include "lib/profile/profile.h"
#include "lib/verdict/judge.h"

/* The schema ProfileUse, for a matched profile; JSON null for NULL. */
json_t *profile_use_json(const struct profile *profile);
/* The schema TimeChange. */
json_t *time_change_json(const struct time_change *time);
/* The schema Launches; empty for NULL. */
json_t *launches_json(const struct kernel_runs *runs);

/* The text of a profile file that has the comparison's launches under the symbols that the kernels
 * of `after` have now. JSON null if it was judged without a profile. */
json_t *profile_as_judged_json(const struct comparison *comparison, const struct facts *after);
