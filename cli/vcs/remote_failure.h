/* Tells from git's message why a fetch or a push failed. Git's exit status does not say. */
#pragma once
#include "lib/base/error.h"

/* Sets `error` to "WHAT: the cause. git said: MESSAGE". Its code is ERROR_UNREACHABLE if another
 * attempt may succeed. */
bool remote_failure_explain(const char *what, const char *git_message, GError **error);
