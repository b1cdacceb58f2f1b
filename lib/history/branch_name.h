/* The names that builds are filed under. */
#pragma once
#include "lib/store/builds.h"

/* The branch of a commit that git finds on none. */
#define DETACHED_BRANCH "detached"
/* With its number, the branch of a pull request. */
#define PULL_REQUEST_BRANCH "pull/"

/* "main" for "refs/heads/main", "refs/remotes/upstream/main" and "origin/main". Points into `ref`.
 */
const char *branch_name_plain(const char *ref);
/* The same, unless the project has builds under `ref` as it is spelled. NULL stays NULL. */
const char *branch_name_resolve(struct session *session, int64_t project_id, const char *ref);

/* The branch that an upload or a fresh input belongs to. A pull request is kept out of the branch
 * that it is to be merged into and of the default branch, main and master, whatever its own is
 * called. Free it. */
char *branch_name_of_upload(struct session *session, const struct build *build);

/* Whether the name is of a pull request, a merge queue, a tag or no branch at all. */
bool branch_name_is_stand_in(struct session *session, int64_t project_id, const char *name);
