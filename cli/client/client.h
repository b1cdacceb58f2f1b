/* Calls an operation where the options say: in process, or on a server. */
#pragma once
#include "cli/client/params.h"

/* --db and --server. */
extern const struct option_spec connection_options[];

/* Goes to --server or --db, else PTXTRACK_SERVER or PTXTRACK_DB, else the default database;
 * stateless operations always run in process. `facts` is for operations that take a body. Retries
 * while a server is busy or unreachable, and then fails with ERROR_BUSY or ERROR_UNREACHABLE. */
json_t *client_call(const struct invocation *invocation, const char *operation,
                    const json_t *params, struct facts *facts, GError **error);

/* The server's URL or the database's path: exactly one is set. Free both. */
void client_target(const struct invocation *invocation, char **server, char **database);
