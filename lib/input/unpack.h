/* Opens gz, zst, zip and tar, also within each other, down to the files they hold. */
#pragma once
#include "lib/base/span.h"

struct unpack_visitor {
    /* `path` is the file's name in its archive, or NULL outside one. */
    void (*begin)(void *context, const char *path);
    span_sink *feed;
    bool (*end)(void *context, GError **error);
    void *context;
};

/* Input that is not packed is one file. Damage and truncation are errors, and so is expanding
 * beyond LIMIT_INPUT_BYTES. */
bool unpack(int fd, const struct unpack_visitor *visitor, GError **error);
