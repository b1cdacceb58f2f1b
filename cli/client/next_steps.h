/* What leads from a failing comparison to its fix. */
#pragma once
#include "cli/command.h"

struct next_steps *next_steps_new(const struct invocation *invocation);
void next_steps_free(struct next_steps *steps);

/* Takes each change of a comparison by `check` or `diff`, worst first. For the worst kernels it
 * appends `explain` and `tune`, quoted for a shell, to the array "commands" of `head`. It also
 * links the change's source lines, if a CI service says where to. */
void next_steps_take(struct next_steps *steps, json_t *head, const json_t *change);
