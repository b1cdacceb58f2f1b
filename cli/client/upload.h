/* Sends a build. */
#pragma once
#include "cli/client/description.h"
#include "cli/command.h"

/* --commit, --parent, --branch, --time and the other flags that say which build this is. */
extern const struct option_spec build_options[];
/* --shard, --partial, --replace and the other flags that say how it is stored. */
extern const struct option_spec upload_options[];

/* The parameters of `ingest` for the build in the current folder, the policy included. */
json_t *upload_params(const struct invocation *invocation, GError **error);

/* Sends earlier spooled uploads and then this one, or spools it if the server is down. Returns the
 * answer of `ingest`, or an object with "spooled": true. `label` names the input in messages. */
json_t *upload_send(const struct invocation *invocation, const json_t *params, struct facts *facts,
                    const char *label, GError **error);

/* One line on what upload_send did. */
char *upload_summary(const json_t *result);
