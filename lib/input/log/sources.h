/* Which source file compiler output is from.
 *
 * Ninja and Bazel print a step's output whole, after its name. Make names a step when it starts,
 * so what follows is that step's only if steps ran one at a time. That is assumed until anything
 * in the stream shows otherwise, and then every file that rested on it is taken back. */
#pragma once
#include "lib/input/log/build_step.h"
#include "lib/kernel/facts.h"

struct sources *sources_new(struct facts *facts);
void sources_free(struct sources *sources);

void sources_add_step(struct sources *sources, const struct build_step *step);

/* Each reports output of ptxas in the stream `tag`, and returns its file or NULL. `arch` is a
 * label of the facts, or NULL. */
const char *sources_of_module(struct sources *sources, uint64_t tag);
const char *sources_of_kernel(struct sources *sources, uint64_t tag, const char *arch);
const char *sources_of_other(struct sources *sources, uint64_t tag);

/* Reports that several compilers wrote at once, or that a step's line may have been lost. */
void sources_doubt(struct sources *sources);

/* Takes back what is not proven from the records at and after `first`, by kind. */
void sources_finish(struct sources *sources, const size_t first[RECORD_KIND_COUNT]);
