/* --profile. */
#pragma once
#include "cli/command.h"

extern const struct option_spec profile_options[];

/* If `params` has a path under `key`, reads the profile there, of whatever kind, and puts its text
 * in ptxtrack's own form in the path's place. Operations read that with profile_parse. */
bool params_add_profile(json_t *params, const char *key, GError **error);

/* `ingest --profile FILE` without an input: gives the profile to the stored build of --commit, or
 * else of HEAD. Returns the exit status. */
int profile_add_to_build(const struct invocation *invocation, GError **error);

/* Prints a line on the "profile" member of `result`, if it has one. */
void profile_print_use(const json_t *result);
