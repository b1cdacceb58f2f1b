/* What the commands that ask about stored builds share. */
#pragma once
#include "cli/command.h"

/* --branch and --arch, for query_run_on_own_branch. */
extern const struct option_spec branch_options[];

/* Calls the operation with the command's options, and with `key` set to `value` unless that is
 * NULL. A commit may be anything that git resolves. */
json_t *query_run(const struct invocation *invocation, const char *operation, const char *key,
                  const char *value, GError **error);
/* The same, but for the branch that is checked out, if no branch or commit is named and that one
 * has builds. */
json_t *query_run_on_own_branch(const struct invocation *invocation, const char *operation,
                                const char *key, const char *value, GError **error);

/* Replaces a parameter by the commit that git knows under that name, if it does. */
void query_resolve_commit(json_t *params, const char *key);

/* Prints where a regression or blame came in, as lines with this indent. */
void query_print_origin(const json_t *culprit, const char *indent);
