#include "cli/client/client.h"

#include "cli/client/remote.h"
#include "cli/vcs/ci_job.h"
#include "lib/api/lock.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/base/system.h"

#include <unistd.h>

const struct option_spec connection_options[] = {
    {"db", PARAMETER_TEXT, "FILE", "Use this database (or PTXTRACK_DB)"},
    {"server", PARAMETER_TEXT, "URL",
     "Use this ptxtrackd (or PTXTRACK_SERVER); a token goes in PTXTRACK_TOKEN"},
    {"store-branch", PARAMETER_LABEL, "NAME",
     "Keep history in this branch of origin (or PTXTRACK_STORE_BRANCH)"},
    {0},
};

/* The first member that is set counts. With none, it is the default database. */
struct target {
    const char *server;
    const char *branch;
    const char *database;
};

static struct target find_target(const struct invocation *invocation)
{
    struct target given = {json_get_text(invocation->options, "server"),
                           json_get_text(invocation->options, "store_branch"),
                           json_get_text(invocation->options, "db")};
    if (given.server || given.branch || given.database)
        return given;
    return (struct target){environment_get("PTXTRACK_SERVER"),
                           environment_get("PTXTRACK_STORE_BRANCH"),
                           environment_get("PTXTRACK_DB")};
}

static char *database_of(struct target target)
{
    if (target.server || target.branch)
        return NULL;
    return target.database ? g_strdup(target.database) : database_default_path();
}

void client_target(const struct invocation *invocation, char **server, char **database)
{
    struct target target = find_target(invocation);
    *server = g_strdup(target.server);
    *database = database_of(target);
}

bool client_require_lasting_history(const struct invocation *invocation, GError **error)
{
    struct target target = find_target(invocation);
    return target.server || target.branch || target.database || !ci_job_is_running() ||
           fail(
               error, ERROR_INVALID,
               "a CI job must say where its history is kept, or every build would pass as the "
               "first: set PTXTRACK_STORE_BRANCH=ptxtrack, or PTXTRACK_SERVER, or PTXTRACK_DB to a "
               "file that outlives the job");
}

static bool require_one_target(const json_t *options, GError **error)
{
    bool server = json_object_get(options, "server"), database = json_object_get(options, "db");
    if (json_object_get(options, "store_branch") && (server || database))
        return fail(error, ERROR_INVALID, "give --store-branch or %s, not both",
                    server ? "--server" : "--db");
    return !(server && database) || fail(error, ERROR_INVALID, "give --db or --server, not both");
}

static bool open_database(struct client *client, bool create, GError **error)
{
    if (!create && !g_file_test(client->database, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_NOT_FOUND,
                    "there is no database at %s: ingest a build first, or say where the history is "
                    "with --db, --server or --store-branch",
                    client->database);
    if (!(client->lock = database_lock_acquire(client->database, error)))
        return false;
    client->server = client->lock->daemon_url;
    client->token = client->lock->daemon_token;
    if (!client->server)
        client->api = api_open(client->database, (struct api_options){.create = create}, error);
    return client->server || client->api;
}

struct client *client_open(const struct invocation *invocation, bool create, GError **error)
{
    if (!require_one_target(invocation->options, error))
        return NULL;
    struct target target = find_target(invocation);
    g_autoptr(client_t) client = g_new0(struct client, 1);
    client->database = database_of(target);
    client->server = target.server;
    client->token = environment_get("PTXTRACK_TOKEN");
    if (!target.server && target.branch)
        client->branch = store_branch_open(target.branch, error);
    bool opened = client->server || client->branch ||
                  (client->database && open_database(client, create, error));
    return opened ? g_steal_pointer(&client) : NULL;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    api_close(client->api);
    store_branch_close(client->branch);
    database_lock_release(client->lock);
    g_free(client->database);
    g_free(client);
}

json_t *client_ask(struct client *client, const struct operation *operation,
                   struct api_request call, GError **error)
{
    call.api = client->api;
    if (client->api || operation->stateless)
        return api_stream(operation, call, error);
    g_autoptr(json_t) checked = parameters_check(operation, call.params, error);
    if (!(call.params = checked))
        return NULL;
    return client->branch ? store_branch_call(client->branch, operation, call, error)
                          : remote_call(client->server, client->token, operation, call, error);
}

json_t *client_call(const struct invocation *invocation, const char *operation,
                    const json_t *params, struct facts *facts, GError **error)
{
    return client_stream(invocation, operation, params, facts, NULL, error);
}

json_t *client_stream(const struct invocation *invocation, const char *operation,
                      const json_t *params, struct facts *facts, const struct row_sink *sink,
                      GError **error)
{
    const struct operation *found = api_find(operation);
    g_assert(found);
    struct api_request call = {.params = params, .facts = facts, .sink = sink};
    if (found->stateless)
        return api_stream(found, call, error);
    g_autoptr(json_t) checked = parameters_check(found, params, error);
    bool create = found->access != ACCESS_READ && g_str_equal(found->method, "POST") &&
                  !json_get_bool(checked, "dry_run");
    bool stores_or_judges = found->body == BODY_FACTS || g_str_equal(operation, "check") ||
                            g_str_equal(operation, "variants");
    if (checked && stores_or_judges && !client_require_lasting_history(invocation, error))
        return NULL;
    g_autoptr(client_t) client = checked ? client_open(invocation, create, error) : NULL;
    json_t *result = client ? client_ask(client, found, call, error) : NULL;
    /* A refused command leaves no empty database, which would hide a mistyped path from then on. */
    if (!result && client && client->api && client->lock->database_is_new) {
        g_clear_pointer(&client->api, api_close);
        unlink(client->database);
    }
    return result;
}
