/* Reads any input: a log or a facts file; plain, gz, zst or zip; in any encoding with a BOM. */
#pragma once
#include "lib/kernel/facts.h"

/* Adds what `fd` holds to `facts`. `label` names the input in messages. Members of a facts file's
 * header are set in facts->header. Memory does not grow with text that is not compiler output.
 * An input without kernels is not an error here. */
bool input_read(int fd, const char *label, struct facts *facts, GError **error);

/* Call once after the last input: the linker's numbers replace the provisional ones of ptxas,
 * whichever input each came from. */
void input_finish(struct facts *facts);

/* Fails with ERROR_UNUSABLE, naming the flag to add, unless there is a kernel or the build
 * failed. */
bool input_require_kernels(const struct facts *facts, const char *label, GError **error);
