/* Collects a log's diagnostics, and decides whether its build failed. */
#pragma once
#include "lib/input/log/failure.h"
#include "lib/input/log/message.h"
#include "lib/kernel/facts.h"

/* Borrows `facts`. */
struct diagnostics *diagnostics_new(struct facts *facts);
void diagnostics_free(struct diagnostics *diagnostics);

/* `source` lives as long as the facts, or is NULL. */
void diagnostics_add_message(struct diagnostics *diagnostics, const struct message *message,
                             const char *source);
void diagnostics_add_failure(struct diagnostics *diagnostics, const struct failure *failure);

/* Call once the log's kernels are final: an error can correct one's numbers. */
void diagnostics_finish(struct diagnostics *diagnostics);
