/* Calls an operation where the options say: on a database, a server or a store branch. */
#pragma once
#include "cli/client/params.h"
#include "cli/client/store_branch.h"

/* --db, --server and --store-branch. */
extern const struct option_spec connection_options[];

/* Goes where those options say; without any, to the first that is set of PTXTRACK_SERVER,
 * PTXTRACK_STORE_BRANCH and PTXTRACK_DB, or else to the default database. Stateless operations
 * always run in process. `facts` is for operations that take a body. Retries while a server is busy
 * or unreachable, and then fails with ERROR_BUSY or ERROR_UNREACHABLE. */
json_t *client_call(const struct invocation *invocation, const char *operation,
                    const json_t *params, struct facts *facts, GError **error);
/* The same, but a result's rows go to `sink`, as with api_stream. */
json_t *client_stream(const struct invocation *invocation, const char *operation,
                      const json_t *params, struct facts *facts, const struct row_sink *sink,
                      GError **error);

/* The server's URL or the database's path, or neither for a store branch. Free both. */
void client_target(const struct invocation *invocation, char **server, char **database);

/* Fails in a CI job that names no place, and so would get the default database. */
bool client_require_lasting_history(const struct invocation *invocation, GError **error);

/* For many calls in a row: it keeps the database locked, or fetches the branch once. Exactly one
 * of `server`, `api` and `branch` is set. */
struct client {
    const char *server;
    const char *token;
    struct api *api;
    struct store_branch *branch;
    struct database_lock *lock;
    char *database;
};

/* With `create`, a missing database is made. */
struct client *client_open(const struct invocation *invocation, bool create, GError **error);
void client_close(struct client *client);
typedef struct client client_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(client_t, client_close)

/* Of `call`, only the parameters, facts and sink are read. */
json_t *client_ask(struct client *client, const struct operation *operation,
                   struct api_request call, GError **error);
