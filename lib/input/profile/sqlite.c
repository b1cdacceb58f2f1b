/* Nsight Systems' export. It may arrive packed or through a pipe, and SQLite needs a file. */
#include "lib/base/disk.h"
#include "lib/input/profile/readers.h"
#include "lib/store/nsys_export.h"

#include <unistd.h>

struct copy {
    struct profile *profile;
    int fd;
    char *path;
};

static void *begin(struct profile *profile)
{
    return g_memdup2(&(struct copy){profile, -1}, sizeof(struct copy));
}

static bool feed(void *state, struct span bytes, GError **error)
{
    struct copy *copy = state;
    if (copy->fd < 0)
        copy->fd = g_file_open_tmp("ptxtrack-XXXXXX.sqlite", &copy->path, NULL);
    return copy->fd < 0 ? fail_writing(error, "a temporary file")
                        : disk_write_all(copy->fd, bytes.at, span_length(bytes), copy->path, error);
}

static bool finish(void *state, GError **error)
{
    struct copy *copy = state;
    return nsys_export_read(copy->path, copy->profile, error);
}

static void free_copy(void *state)
{
    struct copy *copy = state;
    if (copy->fd >= 0) {
        close(copy->fd);
        unlink(copy->path);
    }
    g_free(copy->path);
    g_free(copy);
}

const struct profile_reader sqlite_reader = {begin, feed, finish, free_copy};
