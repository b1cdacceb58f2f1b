/* --profile. */
#pragma once
#include "cli/command.h"

extern const struct option_spec profile_options[];

/* If `params` has one or more paths under `key`, reads the profiles there, of whatever kind, and
 * puts their sum in ptxtrack's own form in their place. Operations read that with profile_parse. */
bool params_add_profile(json_t *params, const char *key, GError **error);

/* The stored build of --commit, or else of HEAD, as parameters. */
json_t *profile_describe_build(const struct invocation *invocation, GError **error);
/* Gives that build the text that has been put under "profile". Returns the answer. */
json_t *profile_send(const struct invocation *invocation, const json_t *build, GError **error);

/* `ingest --profile FILE` without an input: gives the profile to the stored build of --commit, or
 * else of HEAD. Returns the exit status. */
int profile_add_to_build(const struct invocation *invocation, GError **error);

/* Prints a line on the "profile" member of `result`, if it has one. */
void profile_print_use(const json_t *result);
