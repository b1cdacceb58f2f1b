/* Describes a build from flags, the CI service and git, and sends it. */
#pragma once
#include "cli/command.h"

/* --commit, --parent, --branch, --time and the other flags that say which build this is. */
extern const struct option_spec build_options[];
/* --shard, --partial, --replace and the other flags that say how it is stored. */
extern const struct option_spec upload_options[];

/* Fills in the parameters that are not set (commit, parent, ancestry, branch, target_branch,
 * default_branch, known_ancestor, time, subject, pull_request, job_url, commit_url) from the CI
 * service's environment and the git repository around `folder`. A commit or parent that git knows
 * becomes its full hash. Fails if nothing names a commit. */
bool upload_describe(json_t *params, const char *folder, GError **error);
/* The part of that which git alone knows, for a commit that is not the CI job's. `params` has a
 * commit. Returns whether its ancestry is complete. */
bool upload_describe_from_git(json_t *params, const char *folder);

/* The parameters of `ingest` for the build in the current folder, the policy included. */
json_t *upload_params(const struct invocation *invocation, GError **error);

/* Sends earlier spooled uploads and then this one, or spools it if the server is down. Returns the
 * answer of `ingest`, or an object with "spooled": true. `label` names the input in messages. */
json_t *upload_send(const struct invocation *invocation, const json_t *params, struct facts *facts,
                    const char *label, GError **error);

/* One line on what upload_send did. */
char *upload_summary(const json_t *result);
