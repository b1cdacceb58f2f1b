/* Completes a partial build. */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/builds.h"

/* Adds to `facts`, marked as carried, the records of `from` that the partial build did not
 * compile again. Afterwards all of `facts` is named. */
bool carry_forward(struct session *session, const struct build *from, const struct policy *policy,
                   struct facts *facts, GError **error);
