/* What GitHub Actions, GitLab CI, Jenkins or Buildkite say of the running job. */
#pragma once
#include "lib/base/json.h"

/* An object with those of these texts that are known, and empty outside CI: commit, branch,
 * target_branch, default_branch, known_ancestor (of that commit), pull_request, job_url,
 * repository (a path or URL), commit_url_prefix. */
json_t *ci_describe(void);
