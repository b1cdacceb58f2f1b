#include "cli/client/client.h"
#include "cli/client/remote.h"
#include "cli/client/spool.h"
#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/base/system.h"

#include <errno.h>
#include <sys/statvfs.h>

#define LOW_DISK_BYTES (UINT64_C(1) << 30)

/* Routes that only a daemon has. */
static const struct operation health = {.method = "GET", .path = "/healthz"};
static const struct operation session = {.method = "GET", .path = "/api/v1/session"};

G_GNUC_PRINTF(4, 5)
static void report(json_t *checks, const char *name, const char *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(checks, json_pack("{ss ss so}", "check", name, "status", status, "detail",
                                            json_text(detail)));
}

/* The line of `program --version` that holds `word`. A machine that only serves or reads has no
 * need of these programs, so a missing one is a warning. */
static void check_program(json_t *checks, const char *name, const char *program, const char *word,
                          const char *if_missing)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (!path) {
        report(checks, name, "warn", "%s is not on PATH: %s", program, if_missing);
        return;
    }
    char *command[] = {path, "--version", NULL};
    g_autofree char *output = NULL;
    g_spawn_sync(NULL, command, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL,
                 NULL);
    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, word)) {
            report(checks, name, "ok", "%s (%s)", *line, path);
            return;
        }
    }
    report(checks, name, "fail", "%s --version gives no version", path);
}

static void check_integrity(json_t *checks, const struct invocation *invocation, const char *where)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = client_call(invocation, "integrity", NULL, NULL, &error);
    const json_t *faults = json_object_get(result, "faults");
    if (!result)
        report(checks, "database", "fail", "%s", error->message);
    else if (json_get_bool(result, "sound"))
        report(checks, "database", "ok", "%s is sound", where);
    for (size_t i = 0; i < json_array_size(faults); i++)
        report(checks, "database", "fail", "%s is damaged, so restore a backup: %s", where,
               json_string_value(json_array_get(faults, i)));
}

static void check_database(json_t *checks, const struct invocation *invocation, const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0 && errno == ENOENT) {
        report(checks, "database", "warn", "there is none at %s; the first upload makes it", path);
        return;
    }
    check_integrity(checks, invocation, path);
    if (statvfs(path, &disk) != 0)
        return;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    g_autofree char *size = g_format_size(free_bytes);
    report(checks, "disk", free_bytes < LOW_DISK_BYTES ? "warn" : "ok", "%s free", size);
}

static void check_branch(json_t *checks, const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(client_t) client = client_open(invocation, false, &error);
    if (!client) {
        report(checks, "branch", "fail", "%s", error->message);
        return;
    }
    g_autofree char *label = g_strdup(store_branch_label(client->branch));
    bool exists = journal_length(store_branch_journal(client->branch)) > 0;
    g_clear_pointer(&client, client_close);
    if (exists)
        check_integrity(checks, invocation, label);
    else
        report(checks, "branch", "warn", "there is no %s; the first upload makes it", label);
}

static void check_access(json_t *checks, const struct invocation *invocation, const char *server)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) caller = remote_call(server, environment_get("PTXTRACK_TOKEN"), &session,
                                           (struct api_request){0}, &error);
    const char *access = json_get_text(caller, "access");
    const char *project = json_get_text(caller, "project");
    if (!access || g_str_equal(access, "none")) {
        report(checks, "access", "fail", "%s",
               error ? error->message : "the server is private: set PTXTRACK_TOKEN");
        return;
    }
    bool only_reads = g_str_equal(access, "read");
    report(checks, "access", only_reads ? "warn" : "ok", "%s, for %s%s%s", access,
           project ? "project " : "every project", project ? project : "",
           only_reads ? "; uploads need a write token in PTXTRACK_TOKEN" : "");
    if (g_str_equal(access, "admin") && !project)
        check_integrity(checks, invocation, "the server's database");
}

static void check_server(json_t *checks, const struct invocation *invocation, const char *server)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = remote_call(server, NULL, &health, (struct api_request){0}, &error);
    const char *version = json_get_text(answer, "version");
    if (!version) {
        report(checks, "server", "fail", "%s", error ? error->message : "it is not a ptxtrackd");
        return;
    }
    report(checks, "server", "ok", "ptxtrackd %s answers", version);
    check_access(checks, invocation, server);
}

static void check_spool(json_t *checks)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) uploads = spool_list(&error);
    if (!uploads)
        report(checks, "spool", "fail", "%s", error->message);
    else if (json_array_size(uploads) > 0)
        report(checks, "spool", "warn", "uploads not yet sent: %zu; see 'ptxtrack spool'",
               json_array_size(uploads));
}

static int run(struct invocation *invocation, G_GNUC_UNUSED GError **error)
{
    json_t *checks = json_array();
    check_program(checks, "toolkit", "nvcc", "release", "only compiling needs it");
    check_program(checks, "git", "git", "version", "uploads need --commit and --branch");
    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    if (server)
        check_server(checks, invocation, server);
    else if (database)
        check_database(checks, invocation, database);
    else
        check_branch(checks, invocation);
    check_spool(checks);

    bool healthy = true;
    for (size_t i = 0; i < json_array_size(checks); i++)
        healthy &= !g_str_equal(json_get_text(json_array_get(checks, i), "status"), "fail");
    g_autoptr(json_t) result = json_pack("{sb so}", "healthy", healthy, "checks", checks);
    bool printed = output_data(invocation, NULL, result);
    for (size_t i = 0; !printed && i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        output_line("%-5s %-9s %s", json_get_text(check, "status"), json_get_text(check, "check"),
                    json_get_text(check, "detail"));
    }
    return healthy ? EXIT_DONE : EXIT_VERDICT_FAIL;
}

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "",
    .summary = "Check the toolkit, the database and the server",
    .description = "Looks for nvcc and git, then reads the whole database for damage, or asks the "
                   "server whether it is up and what your token may do. With admin access it has "
                   "the server check its database too. Exits with 1 if a check fails.\n\n"
                   "  ptxtrack doctor\n"
                   "  ptxtrack doctor --server https://ptxtrack.example.com",
    .options = {connection_options},
    .formats = "text,json",
    .run = run,
};
