#include "cli/client/spool.h"

#include "cli/client/client.h"
#include "cli/files.h"
#include "cli/output.h"
#include "cli/vcs/ci_job.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/system.h"
#include "lib/base/url.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* A file is named TIME-PID-SERVER-PROJECT-COMMIT.STATUS, with digests for the last three, so that
 * choosing what to send opens none of them. */
#define WAITING ".waiting"
#define REFUSED ".refused"
#define DIGEST_DIGITS 16

static char *spool_folder(void)
{
    const char *chosen = environment_get("PTXTRACK_SPOOL");
    return chosen ? g_strdup(chosen)
                  : g_build_filename(g_get_user_state_dir(), "ptxtrack", "spool", NULL);
}

bool spool_outlives_job(void)
{
    return environment_get("PTXTRACK_SPOOL") || !ci_job_is_running();
}

static char *digest_or_wildcard(const char *text)
{
    if (!text)
        return g_strdup("*");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '/')
        length--;
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, (gssize)length);
    digest[DIGEST_DIGITS] = '\0';
    return digest;
}

/* A file's name, or with NULL for some parts a pattern. */
static char *entry_name(const char *order, const char *server, const char *project,
                        const char *commit, const char *status)
{
    g_autofree char *where = digest_or_wildcard(server);
    g_autofree char *whose = digest_or_wildcard(project);
    g_autofree char *what = digest_or_wildcard(commit);
    return g_strdup_printf("%s-%s-%s-%s%s", order, where, whose, what, status);
}

/* Paths, oldest first. A NULL server, project or commit means any. */
static GPtrArray *find_entries(const char *server, const char *project, const char *commit,
                               bool refused_too, GError **error)
{
    g_autofree char *folder = spool_folder();
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return g_ptr_array_new();
    g_autoptr(GPtrArray) names = files_list(folder, error);
    if (!names)
        return NULL;
    g_autofree char *waiting = entry_name("*-*", server, project, commit, WAITING);
    g_autofree char *refused = entry_name("*-*", server, project, commit, REFUSED);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++)
        if (g_pattern_match_simple(waiting, names->pdata[i]) ||
            (refused_too && g_pattern_match_simple(refused, names->pdata[i])))
            g_ptr_array_add(paths, g_build_filename(folder, names->pdata[i], NULL));
    return paths;
}

static char *target_server(const struct invocation *invocation)
{
    char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    return server;
}

bool spool_is_worth_waiting(const GError *error)
{
    return g_error_matches(error, PTX_ERROR, ERROR_UNREACHABLE) ||
           g_error_matches(error, PTX_ERROR, ERROR_BUSY) ||
           g_error_matches(error, PTX_ERROR, ERROR_DISK_FULL);
}

char *spool_add(const char *server, const json_t *params, struct facts *facts, GError **error)
{
    g_autofree char *folder = spool_folder();
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return fail_null(error, ERROR_IO, "cannot make the spool %s: %s", folder,
                         g_strerror(errno));
    g_autofree char *order =
        g_strdup_printf("%" G_GINT64_FORMAT "-%d", g_get_real_time(), getpid());
    g_autofree char *name = entry_name(order, server, json_get_text(params, "project"),
                                       json_get_text(params, "commit"), WAITING);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *shown = url_without_secrets(server);
    json_put_text(facts->header, "server", shown);
    json_put(facts->header, "params", json_deep_copy(params));
    return files_write(path, facts, FILES_DURABLE, error) ? g_steal_pointer(&path) : NULL;
}

static bool send_entry(const struct invocation *invocation, const char *path, bool replace,
                       GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    if (!files_read(path, facts, error))
        return false;
    g_autoptr(json_t) params = json_incref(json_object_get(facts->header, "params"));
    if (!json_is_object(params))
        return fail(error, ERROR_INVALID, "it is not a spooled upload");
    json_object_clear(facts->header);
    if (replace)
        json_put_bool(params, "replace", true);
    /* It is too late to edit the policy that was spooled. */
    if (api_find_parameter(api_find("ingest"), "past_policy"))
        json_put_bool(params, "past_policy", true);
    g_autoptr(json_t) result = client_call(invocation, "ingest", params, facts, error);
    if (!result)
        return false;
    unlink(path);
    output_message("sent the spooled build of %.12s", json_get_text(params, "commit"));
    return true;
}

static void set_aside(const char *path, const GError *cause)
{
    /* Another token may do, so a refusal of this one leaves the upload waiting. */
    bool stays = cause->code == ERROR_UNAUTHORIZED || cause->code == ERROR_FORBIDDEN;
    g_autofree char *stem = g_strndup(path, strrchr(path, '.') - path);
    g_autofree char *refused = g_strconcat(stem, REFUSED, NULL);
    output_message("a spooled upload was refused, and is kept as %s: %s",
                   !stays && rename(path, refused) == 0 ? refused : path, cause->message);
}

static bool send_entries(const struct invocation *invocation, const GPtrArray *paths, bool replace,
                         GError **error)
{
    g_autofree char *folder = spool_folder();
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Without the lock two senders may send one file, which the server then stores once. */
    if (lock >= 0)
        flock(lock, LOCK_EX);
    bool server_is_up = true;
    for (guint i = 0; server_is_up && i < paths->len; i++) {
        g_autoptr(GError) cause = NULL;
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS) ||
            send_entry(invocation, paths->pdata[i], replace, &cause))
            continue;
        server_is_up = !spool_is_worth_waiting(cause);
        if (server_is_up)
            set_aside(paths->pdata[i], cause);
        else
            g_propagate_error(error, g_steal_pointer(&cause));
    }
    if (lock >= 0)
        close(lock);
    return server_is_up;
}

bool spool_send_before(const struct invocation *invocation, const json_t *params, GError **error)
{
    g_autofree char *server = target_server(invocation);
    if (!server)
        return true;
    g_autoptr(GPtrArray) paths =
        find_entries(server, json_get_text(params, "project"), NULL, false, error);
    return paths && (paths->len == 0 || send_entries(invocation, paths, false, error));
}

static bool require_none_left(const char *server, const char *project, const char *commit,
                              GError **error)
{
    g_autoptr(GPtrArray) left = find_entries(server, project, commit, true, error);
    if (left && left->len > 0)
        return fail(error, ERROR_CONFLICT,
                    "the spooled upload %s is not stored: send it with `ptxtrack spool --send` "
                    "(with --replace if it conflicts), or delete it",
                    (char *)left->pdata[0]);
    return left != NULL;
}

bool spool_flush(const struct invocation *invocation, GError **error)
{
    g_autofree char *server = target_server(invocation);
    if (!server)
        return true;
    g_autoptr(json_t) params = invocation_params(invocation, "build", error);
    if (!params)
        return false;
    if (!spool_send_before(invocation, params, error)) {
        g_prefix_error(error, "a spooled upload is still waiting: ");
        return false;
    }
    const char *given = json_get_text(params, "commit");
    g_autofree char *known = git_resolve_commit(".", given ? given : "HEAD");
    return require_none_left(server, json_get_text(params, "project"), known ? known : given,
                             error);
}

bool spool_send_all(const struct invocation *invocation, GError **error)
{
    g_autofree char *server = target_server(invocation);
    if (!server)
        return fail(error, ERROR_INVALID, "name the server with --server or PTXTRACK_SERVER");
    g_autoptr(GPtrArray) paths = find_entries(server, NULL, NULL, true, error);
    return paths &&
           send_entries(invocation, paths, json_get_bool(invocation->options, "replace"), error) &&
           require_none_left(server, NULL, NULL, error);
}

json_t *spool_list(GError **error)
{
    g_autoptr(GPtrArray) paths = find_entries(NULL, NULL, NULL, true, error);
    if (!paths)
        return NULL;
    json_t *rows = json_array();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autoptr(facts_t) facts = facts_new();
        bool readable = files_read(path, facts, NULL);
        const json_t *params = json_object_get(facts->header, "params");
        json_t *row = json_object();
        json_put_text(row, "path", path);
        json_put_text(row, "status", strrchr(path, '.') + 1);
        json_put_text(row, "server", json_get_text(facts->header, "server"));
        json_put_text(row, "project", json_get_text(params, "project"));
        json_put_text(row, "commit", json_get_text(params, "commit"));
        json_put(row, "kernel_count",
                 readable ? json_integer((json_int_t)facts_count(facts, RECORD_KERNEL)) : NULL);
        json_array_append_new(rows, row);
    }
    return rows;
}
