#include "lib/base/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

bool fail_writing(GError **error, const char *what)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return fail(error, ERROR_DISK_FULL, "cannot write %s: the disk is full", what);
    return fail(error, ERROR_IO, "cannot write %s: %s", what, g_strerror(errno));
}

bool disk_write_all(int fd, const void *bytes, size_t length, const char *what, GError **error)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return error && fail_writing(error, what);
    }
    return true;
}

/* A folder that may be written but not read cannot be synced, nor can one on some file systems. */
static bool sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == EACCES;
    bool done = fsync(fd) == 0 || errno == EINVAL;
    close(fd);
    return done;
}

bool disk_replace(int fd, const char *temporary, const char *path, bool durable, GError **error)
{
    return ((!durable || fsync(fd) == 0) && rename(temporary, path) == 0 &&
            (!durable || sync_folder_of(path))) ||
           fail_writing(error, path);
}
