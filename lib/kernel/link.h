/* With -rdc, ptxas sees a kernel without its callees, and the device link gives the final figures.
 * A log, the launcher and binaries each show in their own way which link is a kernel's. What the
 * link then does to its record is decided here. */
#pragma once
#include "lib/kernel/facts.h"

/* Whether the figures allow that `linked` is what a link made of `compiled`. */
bool link_fits(const struct record *linked, const struct record *compiled);

/* A library's kernel may call other code in each program. The costliest link counts. */
bool link_is_costlier(const struct record *left, const struct record *right);

/* Gives `kernel` the figures and the machine code of `linked`, from which it then borrows. It keeps
 * its place in the build, and the figures that the link does not state. */
void link_apply(struct record *kernel, const struct record *linked);

/* Says that so many kernels have no device link. `example` names a file of theirs, or is NULL. */
void link_note_missing(struct facts *facts, size_t kernel_count, const char *example);
