/* Reads any input, told by its content: a log or facts file in any encoding with a BOM, compiled
 * code or PTX, and compressed files and archives of them. */
#pragma once
#include "lib/input/binary/binary_reader.h"

/* Several inputs that make one build. Borrows its arguments. */
struct input *input_new(struct facts *facts, const struct read_options *options);
void input_free(struct input *input);
typedef struct input input_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(input_t, input_free)

/* Text is added to the facts at once, and a facts file's header to facts->header. Memory does not
 * grow with the size of the input. One without kernels is not an error here. */
bool input_add(struct input *input, int fd, const struct origin *origin, GError **error);
/* How many of the files so far held device code. */
size_t input_count_binaries(const struct input *input);
/* Adds the records of the device code, counting each kernel once. */
bool input_end(struct input *input, GError **error);

/* All of that for one input, within an upload's limits, on one thread and with no ptxas. `label`
 * names it in messages. */
bool input_read(int fd, const char *label, struct facts *facts, GError **error);

/* Call once after the last input: the linker's numbers replace the provisional ones of ptxas,
 * whichever input each came from. */
void input_finish(struct facts *facts);

/* Fails with ERROR_UNUSABLE, giving the cause and the remedy, unless there is a kernel or the build
 * failed. */
bool input_require_kernels(const struct facts *facts, const char *label, GError **error);
