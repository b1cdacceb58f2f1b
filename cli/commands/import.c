#include "cli/client/client.h"
#include "cli/output.h"
#include "lib/api/lock.h"
#include "lib/base/disk.h"
#include "lib/input/text/encoding.h"
#include "lib/store/snapshot.h"

#include <errno.h>

static const struct option_spec options[] = {
    {"db", PARAMETER_TEXT, "FILE", "The new or empty database (or PTXTRACK_DB)"},
    {0},
};

static bool write_decoded(void *file, struct span bytes, GError **error)
{
    return fwrite(bytes.at, 1, span_length(bytes), file) == span_length(bytes) ||
           fail_writing(error, "a temporary file");
}

/* A copy in UTF-8: PowerShell's `>` saves an export as UTF-16. */
static FILE *open_decoded(const char *path, GError **error)
{
    g_autoptr(FILE) input = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    g_autoptr(FILE) copy = input ? tmpfile() : NULL;
    if (!copy)
        return fail_null(error, ERROR_IO, "%s", g_strerror(errno));
    g_autoptr(decoder_t) decoder = decoder_new(write_decoded, copy);
    char buffer[BUFSIZ];
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, input)) > 0;)
        if (!decoder_feed(decoder, (struct span){buffer, buffer + length}, error))
            return NULL;
    if (ferror(input) || fseeko(copy, 0, SEEK_SET) != 0)
        return fail_null(error, ERROR_IO, "%s", g_strerror(errno));
    return g_steal_pointer(&copy);
}

static bool import_file(const char *database, const char *path, int64_t *row_count, GError **error)
{
    g_autoptr(FILE) input = open_decoded(path, error);
    g_autoptr(database_lock_t) lock = input ? database_lock_acquire(database, error) : NULL;
    if (!lock)
        return false;
    if (lock->daemon_url)
        return fail(error, ERROR_CONFLICT, "ptxtrackd is serving that database; stop it first");
    return store_import(database, input, row_count, error);
}

static int run(struct invocation *invocation, GError **error)
{
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    if (server) {
        fail(error, ERROR_INVALID, "import fills a new database, not a server: give --db FILE");
        return EXIT_ERROR;
    }
    int64_t row_count = 0;
    if (!import_file(database, invocation->arguments[0], &row_count, error)) {
        g_prefix_error(error, "cannot import %s into %s: ", invocation->arguments[0], database);
        return EXIT_ERROR;
    }
    g_autoptr(json_t) result =
        json_pack("{so sI}", "database", json_text(database), "rows", (json_int_t)row_count);
    if (!output_data(invocation, NULL, result))
        output_line("Imported %" G_GINT64_FORMAT " rows into %s.", row_count, database);
    return EXIT_DONE;
}

const struct command import_command = {
    .name = "import",
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Load an export into a new database",
    .description = "Loads all of FILE or none of it; '-' is stdin. A database that already holds "
                   "projects or tokens, or that a daemon is serving, is refused.\n\n"
                   "  ptxtrack import --db new.db everything.jsonl",
    .options = {options},
    .formats = "text,json",
    .run = run,
};
