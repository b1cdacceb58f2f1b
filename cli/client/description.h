/* Fills in the parameters that describe a build, from the CI service's environment and the git
 * repository around `folder`. What is set already stays, except that a commit or parent that git
 * knows becomes its full hash. */
#pragma once
#include "lib/base/json.h"

/* Where the build stands: commit, branch, target_branch, default_branch_guess, merge_base,
 * pull_request. Deepens a shallow clone. Fails if nothing names a commit. */
bool upload_describe_position(json_t *params, const char *folder, GError **error);
/* That, and parent, ancestry, known_ancestor, time, subject, tag, known_tags, job_url, commit_url.
 */
bool upload_describe(json_t *params, const char *folder, GError **error);
/* For a described build: where its branch points, as branch_head and branch_head_time. */
void upload_describe_branch_head(json_t *params, const char *folder);
/* Sets ancestry to all that git knows or can fetch, up to its limit. False if it knows none. */
bool upload_describe_further_back(json_t *params, const char *folder);
/* What git alone knows, for a commit that is not the CI job's. `params` has a commit. */
void upload_describe_from_git(json_t *params, const char *folder);
