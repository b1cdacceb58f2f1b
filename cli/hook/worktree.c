#include "cli/hook/worktree.h"

#include "cli/hook/variables.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/temporary.h"

#define WITHOUT_HOOKS "-c", "core.hooksPath=/dev/null"

const struct option_spec worktree_options[] = {
    {"build-dir", PARAMETER_LIST, "DIR", "Where the objects go, if not within the work tree"},
    {"incremental", PARAMETER_FLAG, NULL,
     "Keep objects between commits; right only if the build tracks headers and flags"},
    {0},
};

struct worktree *worktree_new(const struct invocation *invocation, const struct gpu *const *targets,
                              GError **error)
{
    g_autofree char *prefix = git_run(".", error, "rev-parse", "--show-prefix", NULL);
    char *holder = prefix ? temporary_folder_new(NULL, error) : NULL;
    if (!holder)
        return NULL;
    /* Within a git hook these are set, and would lead back to the user's tree. */
    static const char *const leading_back[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                               VARIABLE_SOURCE_ROOT};
    for (size_t i = 0; i < G_N_ELEMENTS(leading_back); i++)
        g_unsetenv(leading_back[i]);
    struct worktree *worktree = g_new0(struct worktree, 1);
    worktree->invocation = invocation;
    worktree->targets = targets;
    worktree->holder = holder;
    worktree->top = g_build_filename(worktree->holder, "tree", NULL);
    worktree->folder = g_build_filename(worktree->top, prefix, NULL);
    return worktree;
}

static bool succeeded(char *output)
{
    bool done = output != NULL;
    g_free(output);
    return done;
}

void worktree_free(struct worktree *worktree)
{
    if (!worktree)
        return;
    if (worktree->added)
        succeeded(
            git_run(".", NULL, "worktree", "remove", "--force", "--force", worktree->top, NULL));
    temporary_folder_remove(worktree->holder);
    if (worktree->interrupted_by)
        process_raise(worktree->interrupted_by);
    g_free(worktree->top);
    g_free(worktree->folder);
    g_free(worktree);
}

static bool check_out(struct worktree *worktree, const char *commit, GError **error)
{
    const char *top = worktree->top;
    if (!worktree->added)
        worktree->added = succeeded(
            git_run(".", error, WITHOUT_HOOKS, "worktree", "add", "--detach", top, commit, NULL));
    if (!worktree->added || !succeeded(git_run(top, error, WITHOUT_HOOKS, "checkout", "--force",
                                               "--detach", commit, NULL)))
        return false;
    g_autofree char *modules = g_build_filename(top, ".gitmodules", NULL);
    bool has_modules = g_file_test(modules, G_FILE_TEST_EXISTS);
    if (has_modules && !succeeded(git_run(top, error, WITHOUT_HOOKS, "submodule", "update",
                                          "--init", "--recursive", "--force", NULL)))
        return false;
    if (json_get_bool(worktree->invocation->options, "incremental"))
        return true;
    return succeeded(git_run(top, error, "clean", "-ffdxq", NULL)) &&
           (!has_modules || succeeded(git_run(top, error, "submodule", "foreach", "--recursive",
                                              "git clean -ffdxq", NULL)));
}

struct watched_build *worktree_build(struct worktree *worktree, const char *commit, GError **error)
{
    if (!check_out(worktree, commit, error))
        return NULL;
    /* The folder may be younger than the commit; the build then fails by itself. */
    g_mkdir_with_parents(worktree->folder, 0777);
    const struct invocation *invocation = worktree->invocation;
    struct build_request request = {invocation->trailing, worktree->folder,
                                    json_object_get(invocation->options, "build_dir"),
                                    BUILD_OUTPUT_HIDDEN, worktree->targets};
    g_autoptr(watched_build_t) build = watched_build_run(&request, error);
    if (!build)
        return NULL;
    worktree->interrupted_by = build->result.interrupted_by;
    if (worktree->interrupted_by)
        return fail_null(error, ERROR_IO, "interrupted");
    if (build->unreadable && build->result.wait_status == 0) {
        g_propagate_error(error, g_steal_pointer(&build->unreadable));
        return NULL;
    }
    if (!build->facts)
        build->facts = facts_new();
    return g_steal_pointer(&build);
}
