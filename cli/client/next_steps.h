/* What leads from a failing comparison to its fix. */
#pragma once
#include "cli/command.h"
#include "lib/report/verdict_view.h"

struct next_steps *next_steps_new(const struct invocation *invocation);
void next_steps_free(struct next_steps *steps);

/* Links the source lines of a change's JSON, if a CI service says where to. */
void next_steps_link(const struct next_steps *steps, const json_t *change);

/* Takes each change of a comparison, worst first, and offers in `view` the commands for the worst
 * kernels. */
void next_steps_take(struct next_steps *steps, struct verdict_view *view,
                     const struct change_view *change);
