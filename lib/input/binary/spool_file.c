#include "lib/input/binary/spool_file.h"

#include "lib/base/temporary.h"

#include <fcntl.h>
#include <unistd.h>

#define WHAT "a temporary file (TMPDIR chooses its folder)"

static bool open_file(struct spool_file *file, GError **error)
{
    file->contents.fd = temporary_file_open(NULL, error);
    if (file->contents.fd < 0)
        return false;
    fcntl(file->contents.fd, F_SETFL, O_APPEND);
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
