#include "cli/vcs/mirror.h"

#include "cli/retry.h"
#include "cli/vcs/cache_repository.h"
#include "cli/vcs/git.h"
#include "cli/vcs/remote_failure.h"
#include "lib/base/limits.h"
#include "lib/base/system.h"
#include "lib/base/temporary.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_REF "refs/ptxtrack/tip"
#define FETCHED_REF "refs/ptxtrack/fetched"
#define NEXT_REF "refs/ptxtrack/next"
/* Hosts refuse large files: GitHub, those over 100 MB. So a larger one than this is stored as a
 * folder of pieces, of which a push then sends only those that changed. */
#define PIECE_BYTES ((size_t)4 << 20)
#define PIECES ".pieces"
#define REPLACED "replaced/"

struct mirror {
    struct cache_repository *repository;
    char *branch_ref;
    char *label;
    char *tip;
    char *remote_tip;
    char *kept_tip;
    /* `git cat-file --batch`, while it runs. */
    GPid reader;
    int requests;
    FILE *replies;
};

static char *run(const struct mirror *mirror, const char *const *argv, GError **error)
{
    return cache_repository_run(mirror->repository, NULL, argv, error);
}

static void set_commit(char **member, const char *commit)
{
    char *copy = g_strdup(commit);
    g_free(*member);
    *member = copy;
}

struct mirror *mirror_open(const char *remote, const char *branch, GError **error)
{
    g_autoptr(mirror_t) mirror = g_new0(struct mirror, 1);
    mirror->branch_ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *version = git_run(".", error, "--version", NULL);
    if (!version)
        return NULL;
    g_autofree char *valid = git_run(".", NULL, "check-ref-format", mirror->branch_ref, NULL);
    if (!valid)
        return fail_null(error, ERROR_INVALID, "'%s' cannot be the name of a git branch", branch);
    if (!(mirror->repository = cache_repository_open(remote, mirror->branch_ref, error)))
        return NULL;
    mirror->label = g_strdup_printf("branch %s of %s", branch, mirror->repository->address);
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
    cache_repository_close(mirror->repository);
    g_free(mirror->branch_ref);
    g_free(mirror->label);
    g_free(mirror->tip);
    g_free(mirror->remote_tip);
    g_free(mirror->kept_tip);
    g_free(mirror);
}

const char *mirror_folder(const struct mirror *mirror)
{
    return mirror->repository->folder;
}

const char *mirror_label(const struct mirror *mirror)
{
    return mirror->label;
}

const char *mirror_tip(const struct mirror *mirror)
{
    return mirror->tip;
}

const char *mirror_kept_tip(const struct mirror *mirror)
{
    return mirror->kept_tip;
}

bool mirror_keep_tip(struct mirror *mirror, GError **error)
{
    if (!mirror->tip || g_strcmp0(mirror->tip, mirror->kept_tip) == 0)
        return true;
    set_commit(&mirror->kept_tip, mirror->tip);
    g_autofree char *output = run(mirror, GIT("update-ref", KEPT_REF, mirror->tip), error);
    return output != NULL;
}

static char *resolve(const struct mirror *mirror, const char *ref, GError **error)
{
    return run(mirror, GIT("rev-parse", "--verify", ref), error);
}

static bool fetch_once(struct mirror *mirror, bool may_change_format, GError **error)
{
    stop_reader(mirror);
    g_clear_pointer(&mirror->tip, g_free);
    g_autofree char *refspec = g_strconcat("+", mirror->branch_ref, ":" FETCHED_REF, NULL);
    g_autoptr(GError) said = NULL;
    g_autofree char *output = run(mirror,
                                  GIT("fetch", "--quiet", "--depth=1", "--no-tags",
                                      "--no-recurse-submodules", "store", refspec),
                                  &said);
    if (output)
        return (mirror->tip = resolve(mirror, FETCHED_REF, error)) != NULL;
    if (may_change_format && cache_repository_follow_format(mirror->repository, said->message))
        return fetch_once(mirror, false, error);
    g_autofree char *what = g_strconcat("cannot fetch ", mirror->label, NULL);
    return strcasestr(said->message, "couldn't find remote ref") ||
           remote_failure_explain(what, said->message, error);
}

/* Takes the failure, unless there is to be another attempt. */
static bool may_try_again(struct retry *retry, GError **failure, GError **error)
{
    if (g_error_matches(*failure, PTX_ERROR, ERROR_UNREACHABLE) &&
        retry_wait(retry, *failure, RETRY_OUTAGE_SECONDS, 0))
        return true;
    g_propagate_error(error, g_steal_pointer(failure));
    return false;
}

bool mirror_fetch(struct mirror *mirror, GError **error)
{
    for (struct retry retry = {0};;) {
        g_autoptr(GError) failure = NULL;
        if (fetch_once(mirror, true, &failure))
            break;
        if (!may_try_again(&retry, &failure, error))
            return false;
    }
    set_commit(&mirror->remote_tip, mirror->tip);
    g_free(mirror->kept_tip);
    mirror->kept_tip = resolve(mirror, KEPT_REF, NULL);
    return true;
}

static void clear_listed_file(void *file)
{
    g_free(((struct listed_file *)file)->path);
    g_free(((struct listed_file *)file)->id);
}

GArray *mirror_list(struct mirror *mirror, const char *commit, GError **error)
{
    g_autofree char *listing =
        commit ? run(mirror, GIT("ls-tree", "-r", "--full-tree", commit), error) : g_strdup("");
    if (!listing)
        return NULL;
    GArray *files = g_array_new(false, false, sizeof(struct listed_file));
    g_array_set_clear_func(files, clear_listed_file);
    /* A line is "MODE TYPE HASH\tPATH". */
    for (char *rest = listing, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *path = strchr(line, '\t');
        *path++ = '\0';
        const char *hash = strrchr(line, ' ') + 1;
        char *pieces = strstr(path, PIECES "/");
        if (pieces)
            *pieces = '\0';
        struct listed_file *last =
            files->len ? &g_array_index(files, struct listed_file, files->len - 1) : NULL;
        if (pieces && last && g_str_equal(last->path, path)) {
            g_autofree char *earlier = last->id;
            last->id = g_strjoin(" ", earlier, hash, NULL);
        } else {
            g_array_append_vals(files, &(struct listed_file){g_strdup(path), g_strdup(hash)}, 1);
        }
    }
    return files;
}

static bool start_reader(struct mirror *mirror, GError **error)
{
    int replies;
    if (!g_spawn_async_with_pipes(mirror->repository->top, (char **)GIT("cat-file", "--batch"),
                                  mirror->repository->environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &mirror->reader, &mirror->requests, &replies, NULL, error))
        return false;
    mirror->replies = fdopen(replies, "r");
    return true;
}

static bool append_blob(struct mirror *mirror, const char *hash, GString *contents)
{
    char header[256] = "";
    dprintf(mirror->requests, "%s\n", hash);
    const char *kind = fgets(header, sizeof header, mirror->replies) ? strchr(header, ' ') : NULL;
    if (!kind || !g_str_has_prefix(kind, " blob "))
        return false;
    size_t size = g_ascii_strtoull(kind + strlen(" blob "), NULL, 10);
    if (size > LIMIT_INPUT_BYTES)
        return false;
    size_t start = contents->len;
    g_string_set_size(contents, start + size);
    return fread(contents->str + start, 1, size, mirror->replies) == size &&
           fgetc(mirror->replies) == '\n';
}

GBytes *mirror_read(struct mirror *mirror, const char *id, GError **error)
{
    if (!mirror->replies && !start_reader(mirror, error))
        return NULL;
    g_autoptr(GString) contents = g_string_new(NULL);
    g_auto(GStrv) hashes = g_strsplit(id, " ", -1);
    for (char **hash = hashes; *hash; hash++)
        if (!append_blob(mirror, *hash, contents))
            return fail_null(error, ERROR_IO, "git cannot read %s; delete the cache %s", *hash,
                             mirror_folder(mirror));
    return g_string_free_to_bytes(g_steal_pointer(&contents));
}

/* A script for fast-import, which needs no index, work tree, identity or signing key. */
static FILE *begin_commit(const struct mirror *mirror, const char *message, GError **error)
{
    FILE *script = temporary_stream_open(error);
    if (!script)
        return NULL;
    fprintf(script,
            "commit " NEXT_REF "\ncommitter ptxtrack <ptxtrack@invalid> %" G_GINT64_FORMAT
            " +0000\ndata %zu\n%s\n",
            time_now(), strlen(message), message);
    if (mirror->tip)
        fprintf(script, "from %s\n", mirror->tip);
    return script;
}

static bool finish_commit(struct mirror *mirror, FILE *script, GError **error)
{
    stop_reader(mirror);
    fputs("\ndone\n", script);
    if (fflush(script) != 0 || ferror(script) || lseek(fileno(script), 0, SEEK_SET) != 0)
        return fail_writing(error, "a temporary file");
    g_autofree char *output = cache_repository_run(
        mirror->repository, script, GIT("fast-import", "--quiet", "--force", "--done"), error);
    g_autofree char *commit = output ? resolve(mirror, NEXT_REF, error) : NULL;
    if (commit)
        set_commit(&mirror->tip, commit);
    return commit != NULL;
}

static void add_file(FILE *script, const struct mirror_file *file)
{
    size_t size;
    const char *bytes = g_bytes_get_data(file->contents, &size);
    fprintf(script, "D %s\nD %s" PIECES "\n", file->path, file->path);
    for (size_t start = 0; start == 0 || start < size; start += PIECE_BYTES) {
        size_t length = MIN(size - start, PIECE_BYTES);
        fprintf(script, "M 100644 inline %s", file->path);
        if (size > PIECE_BYTES)
            fprintf(script, PIECES "/%05zu", start / PIECE_BYTES);
        fprintf(script, "\ndata %zu\n", length);
        fwrite(bytes + start, 1, length, script);
    }
}

bool mirror_commit(struct mirror *mirror, const struct mirror_file *files, const char *message,
                   GError **error)
{
    g_autoptr(FILE) script = begin_commit(mirror, message, error);
    for (const struct mirror_file *file = files; script && file->path; file++)
        add_file(script, file);
    return script && finish_commit(mirror, script, error);
}

static bool add_tree(const struct mirror *mirror, FILE *script, const char *commit,
                     const char *path, GError **error)
{
    g_autofree char *name = g_strconcat(commit, "^{tree}", NULL);
    g_autofree char *tree = resolve(mirror, name, error);
    if (tree)
        fprintf(script, "M 040000 %s \"%s\"\n", tree, path);
    return tree != NULL;
}

/* The kept commit itself cannot be pushed, as the mirror lacks its parents. */
bool mirror_commit_kept_files(struct mirror *mirror, GError **error)
{
    g_autoptr(FILE) script = begin_commit(mirror, "ptxtrack restore\n\n[skip ci]\n", error);
    g_autofree char *aside = g_strconcat(REPLACED, mirror->tip, NULL);
    return script && add_tree(mirror, script, mirror->kept_tip, "", error) &&
           (!mirror->tip || add_tree(mirror, script, mirror->tip, aside, error)) &&
           finish_commit(mirror, script, error);
}

static bool push_once(struct mirror *mirror, const char *commit, GError **error)
{
    g_autofree char *refspec = g_strconcat(commit, ":", mirror->branch_ref, NULL);
    g_autofree char *expected = g_strdup(mirror->remote_tip);
    g_autoptr(GError) said = NULL;
    g_autofree char *output = run(
        mirror, GIT("push", "--quiet", "--no-signed", "--no-recurse-submodules", "store", refspec),
        &said);
    if (output)
        return true;
    g_autofree char *what = g_strconcat("cannot push to ", mirror->label, NULL);
    if (cache_repository_follow_format(mirror->repository, said->message))
        return fail(error, ERROR_BUSY, "%s: %s", what, said->message);
    if (!fetch_once(mirror, false, NULL) || g_strcmp0(mirror->tip, expected) == 0)
        return remote_failure_explain(what, said->message, error);
    /* The push may have arrived, and only its answer been lost. */
    return g_strcmp0(mirror->tip, commit) == 0 ||
           fail(error, ERROR_BUSY, "%s: others keep pushing to it", what);
}

bool mirror_push(struct mirror *mirror, GError **error)
{
    g_autofree char *commit = g_strdup(mirror->tip);
    for (struct retry retry = {0};;) {
        g_autoptr(GError) failure = NULL;
        if (push_once(mirror, commit, &failure))
            break;
        if (!may_try_again(&retry, &failure, error)) {
            set_commit(&mirror->tip, mirror->remote_tip);
            return false;
        }
    }
    set_commit(&mirror->tip, commit);
    set_commit(&mirror->remote_tip, commit);
    return mirror_keep_tip(mirror, error);
}
