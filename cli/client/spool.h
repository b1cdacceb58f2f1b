/* Uploads that wait on disk for a server that is down. One is removed only once the server has
 * acknowledged it, and `ingest` is idempotent, so each is stored exactly once. */
#pragma once
#include "cli/command.h"

/* Whether an upload that failed so may succeed later as it is. */
bool spool_is_worth_waiting(const GError *error);

/* False in a CI job that names no folder for the spool. */
bool spool_outlives_job(void);

/* Returns the new file's path. */
char *spool_add(const char *server, const json_t *params, struct facts *facts, GError **error);

/* Sends what waits for the invocation's server and the project of `params`, oldest first. Fails
 * only if the server is still down. An upload that it refuses is reported and set aside. */
bool spool_send_before(const struct invocation *invocation, const json_t *params, GError **error);

/* The same before a verdict: also fails if an upload of the commit to judge remains. */
bool spool_flush(const struct invocation *invocation, GError **error);

/* Sends every upload for the invocation's server, those set aside too. */
bool spool_send_all(const struct invocation *invocation, GError **error);

/* An array of objects with path, server, project, commit, kernel_count and status ("waiting" or
 * "refused"), for all servers. */
json_t *spool_list(GError **error);
