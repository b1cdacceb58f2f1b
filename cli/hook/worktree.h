/* A temporary git work tree in which to build past commits. The user's own is never touched. */
#pragma once
#include "cli/command.h"
#include "cli/hook/watched_build.h"

/* --build-dir and --incremental. */
extern const struct option_spec worktree_options[];

struct worktree {
    const struct invocation *invocation;
    const struct gpu *const *targets;
    char *holder; /* the temporary folder around it */
    char *top;
    char *folder; /* its counterpart of the current folder */
    bool added;
    int interrupted_by; /* a signal to die of once it is removed */
};

/* Borrows `targets`, which are as in struct build_request. */
struct worktree *worktree_new(const struct invocation *invocation, const struct gpu *const *targets,
                              GError **error);
void worktree_free(struct worktree *worktree);
typedef struct worktree worktree_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(worktree_t, worktree_free)

/* Checks out `commit` and runs the invocation's command on it, with the output hidden. A build
 * that fails is no error; one that is interrupted is. The result always has facts. */
struct watched_build *worktree_build(struct worktree *worktree, const char *commit, GError **error);
