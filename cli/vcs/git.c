#include "cli/vcs/git.h"

#include "cli/vcs/ci.h"
#include "lib/base/error.h"
#include "lib/base/url.h"
#include "lib/history/branch_name.h"

#include <string.h>
#include <unistd.h>

#define ANCESTRY_COMMITS 1000
#define REMOTE_SECONDS_MAX 120

/* Without a terminal, neither git nor ssh can wait for a password. The alarm outlasts the exec. */
static void leave_terminal(void *data G_GNUC_UNUSED)
{
    setsid();
    alarm(REMOTE_SECONDS_MAX);
}

static char *run(const char *folder, const char *const *arguments, GSpawnChildSetupFunc prepare,
                 GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-C", folder, "--no-optional-locks", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *output = NULL;
    g_autofree char *messages = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    /* With nothing to do in the child, GLib need not copy this process for each question. */
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | (prepare ? 0 : G_SPAWN_LEAVE_DESCRIPTORS_OPEN);
    if (!g_spawn_sync(NULL, argv, NULL, flags | G_SPAWN_CLOEXEC_PIPES, prepare, NULL, &output,
                      &messages, &status, &cause))
        return fail_null(error, ERROR_IO, "cannot run git: %s", cause->message);
    if (status == 0)
        return g_strstrip(g_steal_pointer(&output));
    /* A message from talking to the remote may quote mere pieces of its URL. */
    g_autofree char *origin =
        error && prepare ? git_run(folder, NULL, "config", "remote.origin.url", NULL) : NULL;
    g_autofree char *shown = url_remove_secrets_from_text(messages, origin);
    return fail_null(error, ERROR_IO, "git: %s", g_strdelimit(g_strstrip(shown), "\n\t", ' '));
}

char *git_run_list(const char *folder, const char *const *arguments, GError **error)
{
    return run(folder, arguments, NULL, error);
}

char *git_run_unattended(const char *folder, const char *const *arguments, GError **error)
{
    return run(folder, arguments, leave_terminal, error);
}

char *git_run(const char *folder, GError **error, ...)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    va_list arguments;
    va_start(arguments, error);
    do
        g_ptr_array_add(words, va_arg(arguments, char *));
    while (words->pdata[words->len - 1]);
    va_end(arguments);
    return git_run_list(folder, (const char *const *)words->pdata, error);
}

char *git_subject(const char *folder, const char *commit)
{
    return git_run(folder, NULL, "log", "-1", "--no-show-signature", "--encoding=UTF-8",
                   "--format=%s", commit, "--", NULL);
}

char *git_resolve_commit(const char *folder, const char *ref)
{
    if (ref[0] == '-' || ref[0] == '^')
        return NULL;
    g_autofree char *commit = g_strconcat(ref, "^{commit}", NULL);
    return git_run(folder, NULL, "rev-parse", "--verify", "--quiet", commit, NULL);
}

char *git_require_commit(const char *folder, const char *ref, GError **error)
{
    char *commit = git_resolve_commit(folder, ref);
    return commit ? commit : fail_null(error, ERROR_NOT_FOUND, "git knows no commit '%s'", ref);
}

static bool is_submodule(const char *dot_git)
{
    g_autofree char *link = NULL;
    if (!g_file_get_contents(dot_git, &link, NULL, NULL))
        return false;
    /* A linked work tree also has a file for .git, which points to .../worktrees/NAME. */
    g_autofree char *holder = g_path_get_dirname(g_strchomp(link));
    return !g_str_has_suffix(holder, "/worktrees") && strstr(link, "/modules/");
}

char *git_top_folder(const char *path)
{
    g_autofree char *folder = g_strdup(path);
    g_autofree char *submodule = NULL;
    for (char *slash = folder + strlen(folder); slash && slash > folder;
         slash = strrchr(folder, '/')) {
        *slash = '\0';
        g_autofree char *dot_git = g_build_filename(folder, ".git", NULL);
        if (!g_file_test(dot_git, G_FILE_TEST_EXISTS))
            continue;
        if (!is_submodule(dot_git))
            return g_steal_pointer(&folder);
        g_free(submodule);
        submodule = g_strdup(folder);
    }
    return g_steal_pointer(&submodule);
}

/* "kernels" for "git@host:team/kernels.git" or "/src/kernels/.git". */
static char *repository_name(const char *location)
{
    g_autoptr(GRegex) pattern = g_regex_new("([^/:]+?)/*(\\.git)?/*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *plain = url_without_secrets(location);
    return g_regex_match(pattern, plain, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* A path may end in "." or "..", and git takes a relative one from the top of the work tree. A
 * URL keeps its last part. */
static char *origin_name(const char *folder, const char *origin)
{
    g_autofree char *here = g_canonicalize_filename(folder, NULL);
    g_autofree char *top = git_top_folder(here);
    g_autofree char *plain = url_without_secrets(origin);
    g_autofree char *path = g_canonicalize_filename(plain, top ? top : here);
    return repository_name(path);
}

char *git_project_name(const char *folder)
{
    g_autoptr(json_t) job = ci_describe();
    if (json_get_text(job, "repository"))
        return repository_name(json_get_text(job, "repository"));
    g_autofree char *origin = git_run(folder, NULL, "remote", "get-url", "origin", NULL);
    if (origin)
        return origin_name(folder, origin);
    /* The common folder has the same name from every linked work tree. */
    g_autofree char *common =
        git_run(folder, NULL, "rev-parse", "--path-format=absolute", "--git-common-dir", NULL);
    return common ? repository_name(common) : NULL;
}

/* Its HEAD then says only what happened to be checked out there. */
static bool origin_is_work_tree(const char *folder)
{
    g_autofree char *url = git_run(folder, NULL, "remote", "get-url", "origin", NULL);
    if (!url)
        return false;
    const char *path = g_str_has_prefix(url, "file://") ? url + strlen("file://") : url;
    g_autofree char *dot_git = g_build_filename(path, ".git", NULL);
    return g_str_has_suffix(path, "/.git") || g_file_test(dot_git, G_FILE_TEST_EXISTS);
}

char *git_default_branch(const char *folder)
{
    g_autofree char *ref = git_run(folder, NULL, "symbolic-ref", "refs/remotes/origin/HEAD", NULL);
    g_autofree char *usual =
        ref && origin_is_work_tree(folder)
            ? git_run(folder, NULL, "for-each-ref", "--count=1", "--format=%(refname)",
                      "refs/remotes/origin/main", "refs/remotes/origin/master", NULL)
            : NULL;
    return ref ? g_strdup(branch_name_plain(usual && *usual ? usual : ref)) : NULL;
}

char *git_branch_of(const char *folder, const char *commit)
{
    g_autofree char *head =
        git_run(folder, NULL, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--", NULL);
    char *rest = head;
    strsep(&rest, "\n");
    const char *checked_out = rest && g_str_has_prefix(rest, "refs/") ? strsep(&rest, "\n") : NULL;
    if (checked_out && g_strcmp0(head, commit) == 0)
        return g_strdup(branch_name_plain(checked_out));

    g_autofree char *listing = git_run(folder, NULL, "for-each-ref", "--format=%(refname)",
                                       "--contains", commit, "refs/heads", "refs/remotes", NULL);
    g_auto(GStrv) refs = g_strsplit(listing ? listing : "", "\n", -1);
    g_autofree char *default_branch = git_default_branch(folder);
    const char *preferred[] = {default_branch, "main", "master",
                               checked_out ? branch_name_plain(checked_out) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++)
        for (char **ref = refs; *ref; ref++)
            if (g_strcmp0(branch_name_plain(*ref), preferred[i]) == 0)
                return g_strdup(preferred[i]);
    return refs[0] ? g_strdup(branch_name_plain(refs[0])) : NULL;
}

char *git_hidden_parents(const char *folder, const char *commit)
{
    /* The commit object still names the parents that were not fetched. */
    g_autofree char *object = git_run(folder, NULL, "cat-file", "commit", commit, NULL);
    g_auto(GStrv) fields = g_strsplit(object ? object : "", "\n", -1);
    GString *parents = g_string_new(NULL);
    for (char **field = fields; *field && **field; field++)
        if (g_str_has_prefix(*field, "parent "))
            g_string_append(parents, *field + strlen("parent"));
    return g_string_free(parents, false);
}

char **git_list_tags(const char *folder)
{
    g_autofree char *listing =
        git_run(folder, NULL, "for-each-ref",
                "--format=%(refname:strip=2) "
                "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)",
                "refs/tags", NULL);
    return g_strsplit(listing ? listing : "", "\n", -1);
}

bool git_append_ancestry(const char *folder, const char *commit, json_t *lines)
{
    g_autofree char *listing =
        git_run(folder, NULL, "rev-list", "--parents", "--date-order",
                "--max-count=" G_STRINGIFY(ANCESTRY_COMMITS), commit, "--", NULL);
    if (!listing)
        return false;
    g_auto(GStrv) rows = g_strsplit(listing, "\n", -1);
    bool whole = g_strv_length(rows) < ANCESTRY_COMMITS;
    for (char **row = rows; *row; row++) {
        g_autofree char *hidden =
            strchr(*row, ' ') ? g_strdup("") : git_hidden_parents(folder, *row);
        g_autofree char *line = g_strconcat(*row, hidden, NULL);
        whole &= !*hidden;
        json_array_append_new(lines, json_text(line));
    }
    return whole;
}
