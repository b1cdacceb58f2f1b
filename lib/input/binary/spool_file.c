#include "lib/input/binary/spool_file.h"

#include "lib/base/disk.h"

#include <fcntl.h>
#include <unistd.h>

#define WHAT "a temporary file (TMPDIR chooses its folder)"

static bool open_file(struct spool_file *file, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ptxtrack-XXXXXX", NULL);
    file->contents.fd = g_mkstemp_full(path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    if (file->contents.fd < 0)
        return fail_writing(error, WHAT);
    unlink(path);
    return file->is_open = true;
}

bool spool_file_append(struct spool_file *file, struct span bytes, struct file_part *place,
                       GError **error)
{
    if (!(file->is_open || open_file(file, error)) ||
        !disk_write_all(file->contents.fd, bytes.at, span_length(bytes), WHAT, error))
        return false;
    if (place)
        *place = (struct file_part){file->contents.fd, file->contents.length, span_length(bytes)};
    file->contents.length += span_length(bytes);
    return true;
}

bool spool_file_empty(struct spool_file *file, GError **error)
{
    file->contents.length = 0;
    return !file->is_open || ftruncate(file->contents.fd, 0) == 0 || fail_writing(error, WHAT);
}

void spool_file_close(struct spool_file *file)
{
    if (file->is_open)
        close(file->contents.fd);
    *file = (struct spool_file){0};
}
