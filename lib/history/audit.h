/* Whether a policy's patterns and targets all apply to a stored build, without reading all of it.
 */
#pragma once
#include "lib/policy/policy.h"
#include "lib/store/builds.h"

/* True if a few well-chosen records show that policy_audit would find nothing unused. False proves
 * nothing. */
bool audit_passes_on_sample(struct session *session, const struct build *build,
                            const struct policy *policy);
