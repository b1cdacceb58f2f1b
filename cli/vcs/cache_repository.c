#include "cli/vcs/cache_repository.h"

#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/url.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FOLDER_NAME_DIGITS 16
/* The settings by which CI services and users let git reach a remote. */
#define ACCESS_SETTINGS                                                                            \
    "^(http|credential|url|protocol|ssh)\\.|^core\\.(sshcommand|askpass|gitproxy)$"

static void use_as_input(void *file)
{
    if (file)
        dup2(fileno(file), STDIN_FILENO);
}

char *cache_repository_run(const struct cache_repository *repository, FILE *input,
                           const char *const *argv, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *messages = NULL;
    int status;
    if (!g_spawn_sync(repository->top, (char **)argv, repository->environment, G_SPAWN_SEARCH_PATH,
                      use_as_input, input, &output, &messages, &status, error))
        return NULL;
    if (status == 0)
        return g_strchomp(g_steal_pointer(&output));
    g_autofree char *half_clean = url_remove_secrets_from_text(messages, repository->url);
    g_autofree char *said = url_remove_secrets_from_text(half_clean, repository->push_url);
    return fail_null(error, ERROR_IO, "%s", g_strdelimit(g_strstrip(said), "\r\n\t", ' '));
}

/* Settings go through the environment, since they may hold tokens that must stay off the disk and
 * out of command lines. A NULL value is a setting without one. */
static void add_setting(struct cache_repository *repository, const char *key, const char *value)
{
    const char *earlier = g_environ_getenv(repository->environment, "GIT_CONFIG_PARAMETERS");
    g_autofree char *setting = g_strjoin("=", key, value, NULL);
    g_autofree char *quoted = g_shell_quote(setting);
    g_autofree char *all = earlier ? g_strconcat(earlier, " ", quoted, NULL) : g_strdup(quoted);
    repository->environment =
        g_environ_setenv(repository->environment, "GIT_CONFIG_PARAMETERS", all, true);
}

/* Leaves out what git sees there by itself, as a server refuses a header that is sent twice. */
static void copy_access_settings(struct cache_repository *repository)
{
    g_autofree char *theirs = git_run(".", NULL, "config", "--get-regexp", ACCESS_SETTINGS, NULL);
    g_autofree char *ours = cache_repository_run(
        repository, NULL, GIT("config", "--get-regexp", ACCESS_SETTINGS), NULL);
    g_auto(GStrv) wanted = g_strsplit(theirs ? theirs : "", "\n", -1);
    g_auto(GStrv) present = g_strsplit(ours ? ours : "", "\n", -1);
    for (char **line = wanted; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, " ", 2);
        if (parts[0] && !g_strv_contains((const char *const *)present, *line))
            add_setting(repository, parts[0], parts[1] ? parts[1] : "");
    }
}

static char *remote_setting(const char *remote, const char *name)
{
    g_autofree char *key = g_strjoin(".", "remote", remote, name, NULL);
    /* A URL is no remote's name, and its password must stay out of command lines. */
    return strchr(remote, ':') ? NULL : git_run(".", NULL, "config", "--get", key, NULL);
}

static bool wait_for_lock(const struct cache_repository *repository)
{
    if (flock(repository->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        output_message("waiting for another ptxtrack that is using %s", repository->folder);
    return flock(repository->lock, LOCK_EX) == 0;
}

static bool lock_folder(struct cache_repository *repository, const char *branch_ref, GError **error)
{
    const char *address = repository->address;
    bool is_path = !strchr(address, ':');
    g_autofree char *place =
        is_path ? g_canonicalize_filename(address, repository->top) : g_strdup(address);
    g_autofree char *identity = g_strjoin("\n", place, branch_ref, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    name[FOLDER_NAME_DIGITS] = '\0';
    g_autofree char *folder =
        g_build_filename(g_get_user_cache_dir(), "ptxtrack", "branches", name, NULL);
    repository->folder = g_canonicalize_filename(folder, NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        (repository->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        !wait_for_lock(repository))
        return fail(error, ERROR_IO, "cannot use the cache %s: %s; XDG_CACHE_HOME names another",
                    folder, g_strerror(errno));
    return true;
}

static void set_environment(struct cache_repository *repository)
{
    /* Git sets these for its hooks, and they would lead back into the project's repository. */
    static const char *const unset[] = {"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                                        "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"};
    repository->environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        repository->environment = g_environ_unsetenv(repository->environment, unset[i]);
    add_setting(repository, "core.hooksPath", "/dev/null");
    add_setting(repository, "gc.autoDetach", "false");
    add_setting(repository, "maintenance.autoDetach", "false");
    add_setting(repository, "fetch.unpackLimit", "20");
}

/* A git that was killed leaves its lock files. Nobody else is in the folder, so they are stale. */
static void remove_stale_locks(const char *git_folder)
{
    static const char *const places[] = {".", "refs/ptxtrack"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_build_filename(git_folder, places[i], NULL);
        g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            if (g_str_has_suffix(name, ".lock"))
                unlink(path);
        }
    }
}

static bool use_format(struct cache_repository *repository, bool is_sha256, GError **error)
{
    repository->is_sha256 = is_sha256;
    g_autofree char *git_folder =
        g_build_filename(repository->folder, is_sha256 ? "git-sha256" : "git", NULL);
    repository->environment =
        g_environ_setenv(repository->environment, "GIT_DIR", git_folder, true);
    remove_stale_locks(git_folder);
    g_autofree char *output = cache_repository_run(
        repository, NULL,
        GIT("init", "--quiet", "--bare",
            "--template=", is_sha256 ? "--object-format=sha256" : "--object-format=sha1"),
        error);
    return output != NULL;
}

bool cache_repository_follow_format(struct cache_repository *repository, const char *git_message)
{
    return g_regex_match_simple("mismatched algorithms|hash algorithm|support algorithm",
                                git_message, G_REGEX_RAW, 0) &&
           use_format(repository, !repository->is_sha256, NULL);
}

struct cache_repository *cache_repository_open(const char *remote, const char *branch_ref,
                                               GError **error)
{
    g_autoptr(cache_repository_t) repository = g_new0(struct cache_repository, 1);
    repository->lock = -1;
    g_autoptr(GError) outside = NULL;
    repository->top = git_run(".", &outside, "rev-parse", "--show-toplevel", NULL);
    g_autofree char *format = git_run(".", NULL, "rev-parse", "--show-object-format", NULL);
    g_autofree char *url = remote_setting(remote ? remote : "origin", "url");
    g_autofree char *push_url = remote_setting(remote ? remote : "origin", "pushurl");
    if (!url && !remote)
        return fail_null(error, ERROR_INVALID,
                         "a store branch lives on the remote 'origin', and there is none here%s%s: "
                         "PTXTRACK_STORE_REMOTE names another remote, or a URL",
                         outside ? "; " : "", outside ? outside->message : "");
    repository->url = g_strdup(url ? url : remote);
    repository->push_url = g_strdup(push_url);
    repository->address = url_without_secrets(url ? url : remote);
    if (!lock_folder(repository, branch_ref, error))
        return NULL;
    set_environment(repository);
    if (!use_format(repository, g_strcmp0(format, "sha256") == 0, error))
        return NULL;
    copy_access_settings(repository);
    add_setting(repository, "remote.store.url", url ? url : remote);
    if (push_url)
        add_setting(repository, "remote.store.pushurl", push_url);
    return g_steal_pointer(&repository);
}

void cache_repository_close(struct cache_repository *repository)
{
    if (!repository)
        return;
    if (repository->lock >= 0)
        close(repository->lock);
    g_free(repository->folder);
    g_free(repository->address);
    g_free(repository->url);
    g_free(repository->push_url);
    g_free(repository->top);
    g_strfreev(repository->environment);
    g_free(repository);
}
