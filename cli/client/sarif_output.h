/* `--format sarif`, with what only the checkout and the history can add to a comparison. */
#pragma once
#include "cli/command.h"
#include "lib/report/verdict_view.h"

/* Fails if the open regressions cannot be listed, as an upload without them would close their
 * alerts. */
bool sarif_print(const struct invocation *invocation, const struct verdict_view *view,
                 const GPtrArray *changes, GError **error);
