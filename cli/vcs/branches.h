/* How a commit stands to the branches of its repository, which may mean asking the remote. Setting
 * PTXTRACK_NO_FETCH keeps all of it off the network. Free every result. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In a shallow clone, fetches enough of the history of `commit` to find its baseline, and the
 * branch `target` unless that is NULL. Does nothing in any other clone. */
bool branches_deepen(const char *folder, const char *commit, const char *target, GError **error);

/* For when that was not enough. */
bool branches_deepen_further(const char *folder, const char *commit, GError **error);

/* The newest commit that `commit` shares with the branch. NULL if git cannot be sure of it, or if
 * the branch has since merged the commit, or what the commit merges into it. */
char *branches_merge_base(const char *folder, const char *commit, const char *branch);

/* The commit that the branch points at on the remote now; NULL if that cannot be asked. */
char *branches_remote_head(const char *folder, const char *branch);
/* The commit that the clone's own branch points at, or NULL. Sets when it was moved there. */
char *branches_local_head(const char *folder, const char *branch, int64_t *time);
/* The remote's name: origin, or else the first. NULL if there is none. */
char *branches_remote(const char *folder);
