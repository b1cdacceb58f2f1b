/* Reads an input from start to end: a log, a pipe, or an archive with all that is in it. */
#pragma once
#include "lib/input/intake.h"

/* `size` is 0 for a pipe. */
bool stream_read(struct input *input, int fd, int64_t size, const struct origin *origin,
                 GError **error);
