/* What GitHub Actions, GitLab CI, Jenkins or Buildkite say of the running job. */
#pragma once
#include "lib/base/json.h"

/* An object with those of these texts that are known, and empty outside CI: commit, branch, tag,
 * target_branch, default_branch, known_ancestor (of that commit), pull_request, job_url,
 * repository (a path or URL), commit_url_prefix. The branch of a pull request is "pull/NUMBER".
 * These flags are there if true:
 *   forced            the job is the first for a force push
 *   foreign_checkout  the job uploads for another, so its own checkout is not the commit
 *   foreign_origin    origin is a fork, whose branches are not the project's
 *   named_as_target   the request comes from a fork's branch with the name of its target */
json_t *ci_describe(void);
