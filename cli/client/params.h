/* The options that many commands share, and the parameters that they become. */
#pragma once
#include "cli/command.h"
#include "lib/policy/policy.h"

/* --project and --variant. */
extern const struct option_spec project_options[];
/* --project alone. */
extern const struct option_spec whole_project_options[];
/* --gpu, --block-size and --dynamic-smem. */
extern const struct option_spec launch_options[];
/* --policy. */
extern const struct option_spec policy_options[];

/* The options that `operation` has parameters for, as a new object. If it needs a project and none
 * is given: PTXTRACK_PROJECT, or else the name of the git repository. If it takes a policy: the
 * text of --policy, or of the one over the last input where the current folder has none. */
json_t *invocation_params(const struct invocation *invocation, const char *operation,
                          GError **error);
/* Those members of `params` that `operation` takes, as a new object. */
json_t *params_for(const json_t *params, const char *operation);
/* Without --policy, sets "policy" from the checked-in file, if there is one in `folder` or above it
 * within the repository. */
bool params_add_checked_in_policy(json_t *params, const char *folder, GError **error);
/* The same for the checkout of a past commit, in which a waiver's reason can no longer be mended.
 */
bool params_add_past_policy(json_t *params, const char *folder, GError **error);
/* The policy in --policy, else the checked-in file's. Without either it is the default policy, or
 * an error if one is `required`. */
struct policy *invocation_policy(const struct invocation *invocation, bool required,
                                 GError **error);
