#include "cli/client/snapshot.h"

#include "cli/client/client.h"
#include "cli/client/http.h"
#include "cli/files.h"
#include "cli/output.h"
#include "lib/base/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define PARTIAL_MARK ".partial-ptxtrack-"
#define PARTIAL PARTIAL_MARK "XXXXXX"

const struct option_spec snapshot_options[] = {
    {"force", PARAMETER_FLAG, NULL, "Replace FILE if it exists"},
    {0},
};

static bool download(const char *server, const char *token, const struct snapshot_kind *kind,
                     FILE *file, GError **error)
{
    struct http_request request = {
        .server = server,
        .token = token,
        .method = "GET",
        .target = kind->route,
        .reply = file,
        .repeatable = true,
    };
    if (!http_send(&request, error))
        return false;
    char start[32] = "";
    return (fgets(start, sizeof start, file) && g_str_has_prefix(start, kind->magic)) ||
           fail(error, ERROR_IO, "the server sent something else: is that the URL of a ptxtrackd?");
}

/* `file` is open on `path`, and empty. */
static bool fill(const struct invocation *invocation, const struct snapshot_kind *kind,
                 const char *path, FILE *file, GError **error)
{
    g_autoptr(client_t) client = client_open(invocation, false, error);
    if (!client)
        return false;
    if (client->server)
        return download(client->server, client->token, kind, file, error);
    struct api *api = client->branch ? store_branch_api(client->branch, error) : client->api;
    return api && kind->write(api_store(api), path, error);
}

static bool check_destination(const struct invocation *invocation, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return fail(error, ERROR_INVALID, "%s is not a regular file; '-' means stdout", path);
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    g_autofree char *source = database ? realpath(database, NULL) : NULL;
    g_autofree char *destination = realpath(path, NULL);
    g_autofree char *journal = g_strconcat(path, "-wal", NULL);
    /* SQLite would replay a journal left there onto the new file. */
    if (g_strcmp0(source, destination) == 0 || g_file_test(journal, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_CONFLICT, "%s is a database in use; choose another name", path);
    return json_get_bool(invocation->options, "force") ||
           fail(error, ERROR_CONFLICT, "%s exists; --force replaces it", path);
}

/* Held while a file is being written. SQLite locks other bytes of it. */
static bool claim(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) == 0;
}

static void remove_abandoned(const char *folder)
{
    g_autoptr(GPtrArray) names = files_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        if (!g_pattern_match_simple("*" PARTIAL_MARK "??????", names->pdata[i]))
            continue;
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *journal = g_strconcat(path, "-journal", NULL);
        int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fd >= 0 && claim(fd)) {
            unlink(journal);
            unlink(path);
        }
        if (fd >= 0)
            close(fd);
    }
}

/* As g_mkstemp, and first clears away what killed commands have left in that folder. */
static int create_partial(char *template)
{
    g_autofree char *folder = g_path_get_dirname(template);
    /* Keeps another command from clearing the file before it is claimed. */
    int guard = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (guard >= 0 && flock(guard, LOCK_EX | LOCK_NB) == 0)
        remove_abandoned(folder);
    int fd = g_mkstemp_full(template, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        claim(fd);
    if (guard >= 0)
        close(guard);
    return fd;
}

/* main reports a failure to write. */
static bool copy_to_stdout(FILE *file, GError **error)
{
    rewind(file);
    char buffer[BUFSIZ];
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, file)) > 0;)
        fwrite(buffer, 1, length, stdout);
    return !ferror(file) || fail(error, ERROR_IO, "cannot read back a temporary file");
}

static void report(const struct invocation *invocation, const char *path, FILE *file)
{
    fseeko(file, 0, SEEK_END);
    json_int_t bytes = ftello(file);
    g_autoptr(json_t) result = json_pack("{so sI}", "file", json_text(path), "bytes", bytes);
    g_autofree char *size = g_format_size(bytes);
    if (!output_data(invocation, NULL, result))
        output_line("Wrote %s (%s).", path, size);
}

int snapshot_run(const struct invocation *invocation, const struct snapshot_kind *kind,
                 GError **error)
{
    const char *path = invocation->arguments[0];
    bool to_stdout = !path || g_str_equal(path, "-");
    if (!to_stdout && !check_destination(invocation, path, error))
        return EXIT_ERROR;
    g_autofree char *temporary = to_stdout
                                     ? g_build_filename(g_get_tmp_dir(), "export" PARTIAL, NULL)
                                     : g_strconcat(path, PARTIAL, NULL);
    int fd = create_partial(temporary);
    if (fd < 0) {
        fail_writing(error, to_stdout ? temporary : path);
        return EXIT_ERROR;
    }
    FILE *file = fdopen(fd, "w+");
    bool done = fill(invocation, kind, temporary, file, error) &&
                (to_stdout || disk_replace(fd, temporary, path, true, error));
    if (!done || to_stdout)
        unlink(temporary);
    if (done && to_stdout)
        done = copy_to_stdout(file, error);
    else if (done)
        report(invocation, path, file);
    fclose(file);
    return done ? EXIT_DONE : EXIT_ERROR;
}
