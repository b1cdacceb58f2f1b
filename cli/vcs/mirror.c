#include "cli/vcs/mirror.h"

#include "cli/vcs/git.h"
#include "lib/base/disk.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIP_REF "refs/ptxtrack/tip"
#define NEXT_REF "refs/ptxtrack/next"
#define FOLDER_NAME_DIGITS 16
/* The settings by which CI services and users let git reach a remote. */
#define ACCESS_SETTINGS                                                                            \
    "^(http|credential|url|protocol|ssh)\\.|^core\\.(sshcommand|askpass|gitproxy)$"

struct mirror {
    char *folder;
    char *top; /* where git runs, since a remote's path may be relative to it */
    char *branch_ref;
    char *label;
    char *tip;
    char **environment;
    int lock;
    /* `git cat-file --batch`, while it runs. */
    GPid reader;
    int requests;
    FILE *replies;
};

static void use_as_input(void *file)
{
    if (file)
        dup2(fileno(file), STDIN_FILENO);
}

/* Runs git on the mirror and returns its output. The error is what git said. */
static char *run(const struct mirror *mirror, FILE *input, const char *const *argv, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *messages = NULL;
    int status;
    if (!g_spawn_sync(mirror->top, (char **)argv, mirror->environment, G_SPAWN_SEARCH_PATH,
                      use_as_input, input, &output, &messages, &status, error))
        return NULL;
    if (status != 0)
        return fail_null(error, ERROR_IO, "%s", g_strdelimit(g_strstrip(messages), "\r\n\t", ' '));
    return g_steal_pointer(&output);
}
#define GIT(...) ((const char *const[]){"git", __VA_ARGS__, NULL})

static bool run_quietly(const struct mirror *mirror, FILE *input, const char *const *argv,
                        GError **error)
{
    g_autofree char *output = run(mirror, input, argv, error);
    return output != NULL;
}

/* Settings go through the environment, since they may hold tokens that must stay off the disk and
 * out of command lines. A NULL value is a setting without one. */
static void add_setting(struct mirror *mirror, const char *key, const char *value)
{
    const char *earlier = g_environ_getenv(mirror->environment, "GIT_CONFIG_PARAMETERS");
    g_autofree char *setting = g_strjoin("=", key, value, NULL);
    g_autofree char *quoted = g_shell_quote(setting);
    g_autofree char *all = earlier ? g_strconcat(earlier, " ", quoted, NULL) : g_strdup(quoted);
    mirror->environment = g_environ_setenv(mirror->environment, "GIT_CONFIG_PARAMETERS", all, true);
}

/* Leaves out what the mirror sees by itself, as a server refuses a header that is sent twice. */
static void copy_access_settings(struct mirror *mirror)
{
    g_autofree char *theirs = git_run(".", NULL, "config", "--get-regexp", ACCESS_SETTINGS, NULL);
    g_autofree char *ours = run(mirror, NULL, GIT("config", "--get-regexp", ACCESS_SETTINGS), NULL);
    g_auto(GStrv) wanted = g_strsplit(theirs ? theirs : "", "\n", -1);
    g_auto(GStrv) present = g_strsplit(ours ? ours : "", "\n", -1);
    for (char **line = wanted; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, " ", 2);
        if (parts[0] && !g_strv_contains((const char *const *)present, *line))
            add_setting(mirror, parts[0], parts[1] ? parts[1] : "");
    }
}

static char *remote_setting(const char *remote, const char *name)
{
    g_autofree char *key = g_strjoin(".", "remote", remote, name, NULL);
    return git_run(".", NULL, "config", "--get", key, NULL);
}

static char *without_credentials(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    return uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO) : g_strdup(url);
}

static bool lock_folder(struct mirror *mirror, const char *address, GError **error)
{
    bool is_path = !strchr(address, ':');
    g_autofree char *place =
        is_path ? g_canonicalize_filename(address, mirror->top) : g_strdup(address);
    g_autofree char *identity = g_strjoin("\n", place, mirror->branch_ref, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    name[FOLDER_NAME_DIGITS] = '\0';
    g_autofree char *folder =
        g_build_filename(g_get_user_cache_dir(), "ptxtrack", "branches", name, NULL);
    mirror->folder = g_canonicalize_filename(folder, NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        (mirror->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        flock(mirror->lock, LOCK_EX) != 0)
        return fail(error, ERROR_IO, "cannot use the cache %s: %s; XDG_CACHE_HOME names another",
                    folder, g_strerror(errno));
    return true;
}

static void set_environment(struct mirror *mirror)
{
    /* Git sets these for its hooks, and they would lead back into the project's repository. */
    static const char *const unset[] = {"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                                        "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"};
    g_autofree char *repository = g_build_filename(mirror->folder, "git", NULL);
    mirror->environment = g_environ_setenv(g_get_environ(), "GIT_DIR", repository, true);
    mirror->environment = g_environ_setenv(mirror->environment, "LC_ALL", "C", true);
    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        mirror->environment = g_environ_unsetenv(mirror->environment, unset[i]);
    add_setting(mirror, "core.hooksPath", "/dev/null");
    add_setting(mirror, "gc.autoDetach", "false");
    add_setting(mirror, "maintenance.autoDetach", "false");
    add_setting(mirror, "fetch.unpackLimit", "20");
}

struct mirror *mirror_open(const char *remote, const char *branch, GError **error)
{
    g_autoptr(mirror_t) mirror = g_new0(struct mirror, 1);
    mirror->lock = -1;
    mirror->branch_ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *version = git_run(".", error, "--version", NULL);
    if (!version)
        return NULL;
    g_autofree char *valid = git_run(".", NULL, "check-ref-format", mirror->branch_ref, NULL);
    if (!valid)
        return fail_null(error, ERROR_INVALID, "'%s' cannot be the name of a git branch", branch);

    g_autoptr(GError) outside = NULL;
    mirror->top = git_run(".", &outside, "rev-parse", "--show-toplevel", NULL);
    g_autofree char *url = remote_setting(remote ? remote : "origin", "url");
    g_autofree char *push_url = remote_setting(remote ? remote : "origin", "pushurl");
    if (!url && !remote)
        return fail_null(error, ERROR_INVALID,
                         "a store branch lives on the remote 'origin', and there is none here%s%s: "
                         "PTXTRACK_STORE_REMOTE names another remote, or a URL",
                         outside ? "; " : "", outside ? outside->message : "");
    g_autofree char *address = without_credentials(url ? url : remote);
    mirror->label = g_strdup_printf("branch %s of %s", branch, address);
    if (!lock_folder(mirror, address, error))
        return NULL;
    set_environment(mirror);
    if (!run_quietly(mirror, NULL, GIT("init", "--quiet", "--bare", "--template="), error))
        return NULL;
    copy_access_settings(mirror);
    add_setting(mirror, "remote.store.url", url ? url : remote);
    if (push_url)
        add_setting(mirror, "remote.store.pushurl", push_url);
    return g_steal_pointer(&mirror);
}

static void stop_reader(struct mirror *mirror)
{
    if (!mirror->replies)
        return;
    close(mirror->requests);
    fclose(g_steal_pointer(&mirror->replies));
    waitpid(mirror->reader, NULL, 0);
}

void mirror_close(struct mirror *mirror)
{
    if (!mirror)
        return;
    stop_reader(mirror);
    if (mirror->lock >= 0)
        close(mirror->lock);
    g_free(mirror->folder);
    g_free(mirror->top);
    g_free(mirror->branch_ref);
    g_free(mirror->label);
    g_free(mirror->tip);
    g_strfreev(mirror->environment);
    g_free(mirror);
}

const char *mirror_folder(const struct mirror *mirror)
{
    return mirror->folder;
}

const char *mirror_label(const struct mirror *mirror)
{
    return mirror->label;
}

const char *mirror_tip(const struct mirror *mirror)
{
    return mirror->tip;
}

static char *resolve(const struct mirror *mirror, const char *ref, GError **error)
{
    char *hash = run(mirror, NULL, GIT("rev-parse", "--verify", ref), error);
    return hash ? g_strchomp(hash) : NULL;
}

/* A git that was killed leaves its lock files. Nobody else is in the mirror, so they are stale. */
static void remove_stale_locks(const struct mirror *mirror)
{
    static const char *const names[] = {"shallow.lock", TIP_REF ".lock", NEXT_REF ".lock"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(mirror->folder, "git", names[i], NULL);
        unlink(path);
    }
}

bool mirror_fetch(struct mirror *mirror, GError **error)
{
    stop_reader(mirror);
    remove_stale_locks(mirror);
    g_clear_pointer(&mirror->tip, g_free);
    g_autofree char *refspec = g_strconcat("+", mirror->branch_ref, ":" TIP_REF, NULL);
    g_autoptr(GError) cause = NULL;
    if (run_quietly(mirror, NULL,
                    GIT("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules",
                        "store", refspec),
                    &cause))
        return (mirror->tip = resolve(mirror, TIP_REF, error)) != NULL;
    return strcasestr(cause->message, "couldn't find remote ref") ||
           fail(error, ERROR_IO, "cannot fetch %s: %s", mirror->label, cause->message);
}

char **mirror_list(struct mirror *mirror, GError **error)
{
    g_autofree char *listing =
        mirror->tip ? run(mirror, NULL, GIT("ls-tree", "-r", "--full-tree", mirror->tip), error)
                    : g_strdup("");
    char **lines = listing ? g_strsplit(g_strchomp(listing), "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++) {
        const char *hash = strchr(strchr(*line, ' ') + 1, ' ') + 1;
        memmove(*line, hash, strlen(hash) + 1);
    }
    return lines;
}

static bool start_reader(struct mirror *mirror, GError **error)
{
    int replies;
    if (!g_spawn_async_with_pipes(mirror->top, (char **)GIT("cat-file", "--batch"),
                                  mirror->environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &mirror->reader, &mirror->requests, &replies, NULL, error))
        return false;
    mirror->replies = fdopen(replies, "r");
    return true;
}

GBytes *mirror_read(struct mirror *mirror, const char *hash, GError **error)
{
    if (!mirror->replies && !start_reader(mirror, error))
        return NULL;
    char header[256] = "";
    dprintf(mirror->requests, "%s\n", hash);
    const char *kind = fgets(header, sizeof header, mirror->replies) ? strchr(header, ' ') : NULL;
    size_t size = kind && g_str_has_prefix(kind, " blob ")
                      ? g_ascii_strtoull(kind + strlen(" blob "), NULL, 10)
                      : SIZE_MAX;
    /* A line break follows the contents. */
    g_autofree char *bytes = size <= LIMIT_INPUT_BYTES ? g_malloc(size + 1) : NULL;
    if (!bytes || fread(bytes, 1, size + 1, mirror->replies) != size + 1)
        return fail_null(error, ERROR_IO, "git cannot read %s; delete the cache %s", hash,
                         mirror->folder);
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

/* fast-import needs no index, work tree, identity or signing key. */
static char *commit_files(const struct mirror *mirror, const struct mirror_file *files,
                          const char *message, GError **error)
{
    g_autoptr(FILE) script = tmpfile();
    if (!script)
        return fail_writing(error, "a temporary file"), NULL;
    fprintf(script,
            "commit " NEXT_REF "\ncommitter ptxtrack <ptxtrack@invalid> %" G_GINT64_FORMAT
            " +0000\ndata %zu\n%s\n",
            time_now(), strlen(message), message);
    if (mirror->tip)
        fprintf(script, "from %s\n", mirror->tip);
    for (const struct mirror_file *file = files; file->path; file++) {
        size_t size = g_bytes_get_size(file->contents);
        fprintf(script, "M 100644 inline %s\ndata %zu\n", file->path, size);
        fwrite(g_bytes_get_data(file->contents, NULL), 1, size, script);
    }
    fputs("\ndone\n", script);
    if (fflush(script) != 0 || ferror(script) || lseek(fileno(script), 0, SEEK_SET) != 0)
        return fail_writing(error, "a temporary file"), NULL;
    return run_quietly(mirror, script, GIT("fast-import", "--quiet", "--force", "--done"), error)
               ? resolve(mirror, NEXT_REF, error)
               : NULL;
}

bool mirror_push(struct mirror *mirror, const struct mirror_file *files, const char *message,
                 GError **error)
{
    stop_reader(mirror);
    g_autofree char *commit = commit_files(mirror, files, message, error);
    if (!commit)
        return false;
    g_autofree char *refspec = g_strconcat(commit, ":", mirror->branch_ref, NULL);
    g_autofree char *parent = g_strdup(mirror->tip);
    g_autoptr(GError) refusal = NULL;
    if (run_quietly(
            mirror, NULL,
            GIT("push", "--quiet", "--no-signed", "--no-recurse-submodules", "store", refspec),
            &refusal)) {
        g_free(mirror->tip);
        mirror->tip = g_steal_pointer(&commit);
        return true;
    }
    if (!mirror_fetch(mirror, error))
        return false;
    /* The push may have arrived, and only its answer been lost. */
    if (g_strcmp0(mirror->tip, commit) == 0)
        return true;
    if (g_strcmp0(mirror->tip, parent) != 0 || strstr(refusal->message, ".lock': File exists"))
        return fail(error, ERROR_BUSY, "others keep pushing to %s: %s", mirror->label,
                    refusal->message);
    return fail(error, ERROR_FORBIDDEN,
                "nothing was stored: the push to %s was rejected. It needs write access (on "
                "GitHub, 'contents: write') and no rule that protects the branch. git said: %s",
                mirror->label, refusal->message);
}
