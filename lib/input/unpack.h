/* Opens gz, zst, bz2, xz, zip, tar and ar, also within each other, down to the files they hold. */
#pragma once
#include "lib/base/span.h"

struct unpack_visitor {
    /* `path` is the file's name in its archive, and `place` adds the archives around that:
     * "lib/libdemo.a: demo.o". Both are NULL outside an archive. `head` is the start of the file,
     * which `feed` gets too. */
    bool (*begin)(void *context, const char *path, const char *place, struct span head,
                  GError **error);
    span_sink *feed;
    bool (*end)(void *context, GError **error);
    void *context;
    /* These two may be NULL. The first follows `begin`, where the file's size is known. The second
     * is told of a damaged member in a sound archive, and returns whether to go on. */
    bool (*expect)(void *context, int64_t bytes, GError **error);
    bool (*pass_over)(void *context, const char *path, const char *place, const GError *damage);
};

/* Input that is not packed is one file. Damage and truncation are errors, and so is expanding
 * beyond `max_bytes`. An error names the member. */
bool unpack(int fd, int64_t max_bytes, const struct unpack_visitor *visitor, GError **error);
