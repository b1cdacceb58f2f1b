/* Nsight Systems' export. It may arrive packed or through a pipe, and SQLite needs a file. */
#include "lib/base/temporary.h"
#include "lib/input/profile/readers.h"
#include "lib/store/nsys_export.h"

struct copy {
    struct profile *profile;
    char *folder, *path;
    FILE *file;
};

static void *begin(struct profile *profile)
{
    return g_memdup2(&(struct copy){profile}, sizeof(struct copy));
}

static bool feed(void *state, struct span bytes, GError **error)
{
    struct copy *copy = state;
    if (!copy->folder) {
        if (!(copy->folder = temporary_folder_new(NULL, error)))
            return false;
        copy->path = g_build_filename(copy->folder, "export.sqlite", NULL);
        copy->file = fopen(copy->path, "wbe");
    }
    return copy->file
               ? disk_write_all(fileno(copy->file), bytes.at, span_length(bytes), copy->path, error)
               : fail_writing(error, copy->path);
}

static bool finish(void *state, GError **error)
{
    struct copy *copy = state;
    return nsys_export_read(copy->path, copy->profile, error);
}

static void free_copy(void *state)
{
    struct copy *copy = state;
    g_clear_pointer(&copy->file, fclose);
    temporary_folder_remove(copy->folder);
    g_free(copy->path);
    g_free(copy);
}

const struct profile_reader sqlite_reader = {begin, feed, finish, free_copy};
