#include "lib/base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#define OPEN_FOLDERS_MAX 16

static char *name_template(const char *parent)
{
    g_autofree char *folder = g_canonicalize_filename(parent ? parent : g_get_tmp_dir(), NULL);
    return g_build_filename(folder, "ptxtrack-XXXXXX", NULL);
}

static void fail_in(const char *parent, GError **error)
{
    int cause = errno;
    g_autofree char *what =
        g_strdup_printf("a temporary file in %s%s", parent ? parent : g_get_tmp_dir(),
                        parent ? "" : " (TMPDIR chooses the folder)");
    errno = cause;
    fail_writing(error, what);
}

int temporary_file_open(const char *parent, GError **error)
{
    g_autofree char *path = name_template(parent);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        fail_in(parent, error);
    else
        unlink(path);
    return fd;
}

FILE *temporary_stream_open(GError **error)
{
    int fd = temporary_file_open(NULL, error);
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

char *temporary_folder_new(const char *parent, GError **error)
{
    g_autofree char *path = name_template(parent);
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    fail_in(parent, error);
    return NULL;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void temporary_folder_remove(char *folder)
{
    if (folder)
        nftw(folder, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
    g_free(folder);
}
