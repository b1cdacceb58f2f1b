/* Prints a comparison, for the commands that judge. */
#pragma once
#include "cli/command.h"

#define VERDICT_FORMATS "text,json,markdown,csv,junit,sarif"

/* --all. */
extern const struct option_spec verdict_options[];

/* Prints in the chosen format, and returns the exit status. */
int verdict_print(const struct invocation *invocation, const json_t *comparison);
