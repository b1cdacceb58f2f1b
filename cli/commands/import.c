#include "cli/client/branch_move.h"
#include "cli/output.h"
#include "lib/api/lock.h"
#include "lib/base/temporary.h"
#include "lib/input/text/encoding.h"
#include "lib/store/snapshot.h"

#include <errno.h>

static const struct option_spec options[] = {
    {"db", PARAMETER_TEXT, "FILE", "The database to fill (or PTXTRACK_DB)"},
    {"store-branch", PARAMETER_LABEL, "NAME", "In place of FILE: take the history in this branch"},
    {"server", PARAMETER_TEXT, "URL", "With --store-branch: add it to this ptxtrackd"},
    {"restore", PARAMETER_FLAG, NULL, "With --store-branch: give it back what it has lost"},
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
    if (!input)
        return fail_null(error, ERROR_IO, "%s", g_strerror(errno));
    g_autoptr(FILE) copy = temporary_stream_open(error);
    if (!copy)
        return NULL;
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

static int import_branch(struct invocation *invocation, GError **error)
{
    g_autofree char *name = g_strdup(json_get_text(invocation->options, "store_branch"));
    json_object_del(invocation->options, "store_branch");
    g_unsetenv("PTXTRACK_STORE_BRANCH");
    bool restores = json_get_bool(invocation->options, "restore");
    struct branch_move_counts counts = {0};
    g_autoptr(store_branch_t) branch =
        restores ? branch_restore(name, &counts, error) : store_branch_open(name, error);
    if (!branch || (!restores && !branch_move(branch, invocation, &counts, error)))
        return EXIT_ERROR;
    g_autoptr(json_t) result = json_pack("{sI sI}", "entries", (json_int_t)counts.sent, "refused",
                                         (json_int_t)counts.refused);
    if (!output_data(invocation, NULL, result))
        output_line("%s %zu uploads and other changes %s %s.", restores ? "Restored" : "Imported",
                    counts.sent, restores ? "to" : "from", store_branch_label(branch));
    if (counts.refused)
        fail(error, ERROR_CONFLICT, "%zu more were refused, as said above", counts.refused);
    return EXIT_DONE;
}

static int run(struct invocation *invocation, GError **error)
{
    const char *branch = json_get_text(invocation->options, "store_branch");
    if (!branch == !invocation->arguments[0]) {
        fail(error, ERROR_INVALID, "give either an exported FILE or --store-branch NAME");
        return EXIT_ERROR;
    }
    if (json_get_bool(invocation->options, "restore") &&
        (!branch || json_object_get(invocation->options, "db") ||
         json_object_get(invocation->options, "server"))) {
        fail(error, ERROR_INVALID, "--restore takes --store-branch NAME, and nothing else");
        return EXIT_ERROR;
    }
    if (branch)
        return import_branch(invocation, error);
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    if (!database) {
        fail(error, ERROR_INVALID, "an export fills a new database, not a %s: give --db FILE",
             server ? "server" : "store branch");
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
    .arguments = "[FILE]",
    .max_arguments = 1,
    .summary = "Load an export into a new database, or a store branch into a server",
    .description =
        "Loads all of FILE or none of it; '-' is stdin. A database that already holds "
        "projects or tokens, or that a daemon is serving, is refused.\n\n"
        "With --store-branch it adds that branch's builds, tags, profiles and accepted "
        "regressions to a server or database, which may hold others. The branch stays "
        "as it is.\n\n"
        "With --restore, a store branch that was deleted or rewound gets back what this machine "
        "last saw in it, and keeps what was stored since.\n\n"
        "  ptxtrack import --db new.db everything.jsonl\n"
        "  ptxtrack import --store-branch ptxtrack --server https://ptxtrack.example.com",
    .options = {options},
    .formats = "text,json",
    .run = run,
};
