#include "cli/client/snapshot.h"

#include "cli/client/client.h"
#include "cli/client/http.h"
#include "cli/output.h"
#include "lib/api/lock.h"
#include "lib/base/disk.h"
#include "lib/base/system.h"

#include <sys/stat.h>
#include <unistd.h>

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
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    if (server)
        return download(server, environment_get("PTXTRACK_TOKEN"), kind, file, error);
    g_autoptr(database_lock_t) lock = database_lock_acquire(database, error);
    if (lock && lock->daemon_url)
        return download(lock->daemon_url, lock->daemon_token, kind, file, error);
    g_autoptr(store_t) store = lock ? store_open(database, false, error) : NULL;
    return store && kind->write(store, path, error);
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
                                     ? g_build_filename(g_get_tmp_dir(), "ptxtrack-XXXXXX", NULL)
                                     : g_strconcat(path, ".partial-XXXXXX", NULL);
    int fd = g_mkstemp(temporary);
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
