#include "cli/client/client.h"

#include "cli/client/remote.h"
#include "lib/api/lock.h"
#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/base/system.h"

#include <string.h>

const struct option_spec connection_options[] = {
    {"db", PARAMETER_TEXT, "FILE", "Use this database (or PTXTRACK_DB)"},
    {"server", PARAMETER_TEXT, "URL",
     "Use this ptxtrackd (or PTXTRACK_SERVER); a token goes in PTXTRACK_TOKEN"},
    {0},
};

void client_target(const struct invocation *invocation, char **server, char **database)
{
    const char *url = json_get_text(invocation->options, "server");
    const char *path = json_get_text(invocation->options, "db");
    if (!url && !path) {
        url = environment_get("PTXTRACK_SERVER");
        path = environment_get("PTXTRACK_DB");
    }
    *server = g_strdup(url);
    *database = url ? NULL : path ? g_strdup(path) : database_default_path();
}

json_t *client_call(const struct invocation *invocation, const char *operation,
                    const json_t *params, struct facts *facts, GError **error)
{
    const struct operation *found = api_find(operation);
    g_assert(found);
    if (found->stateless)
        return api_call(NULL, found, params, facts, error);
    if (json_object_get(invocation->options, "server") &&
        json_object_get(invocation->options, "db"))
        return fail_null(error, ERROR_INVALID, "give --db or --server, not both");
    g_autoptr(json_t) checked = parameters_check(found, params, error);
    if (!checked)
        return NULL;

    g_autofree char *server = NULL;
    g_autofree char *database = NULL;
    client_target(invocation, &server, &database);
    if (server)
        return remote_call(server, environment_get("PTXTRACK_TOKEN"), found, checked, facts, error);

    g_autoptr(database_lock_t) lock = database_lock_acquire(database, error);
    if (!lock)
        return NULL;
    if (lock->daemon_url)
        return remote_call(lock->daemon_url, lock->daemon_token, found, checked, facts, error);
    struct api_options options = {.create = found->access != ACCESS_READ &&
                                            strcmp(found->method, "POST") == 0};
    g_autoptr(api_t) api = api_open(database, options, error);
    return api ? api_call(api, found, checked, facts, error) : NULL;
}
