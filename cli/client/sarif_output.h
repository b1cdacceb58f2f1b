/* `--format sarif`, with what only the checkout and the history can add to a comparison. */
#pragma once
#include "cli/command.h"

/* Fails if the open regressions cannot be listed, as an upload without them would close their
 * alerts. */
bool sarif_print(const struct invocation *invocation, const json_t *comparison, GError **error);
