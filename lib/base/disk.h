/* Writing files whole. */
#pragma once
#include "lib/base/error.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* "cannot write WHAT: ..." from errno, as ERROR_DISK_FULL where that is the cause. */
bool fail_writing(GError **error, const char *what);

/* Writes all the bytes, waiting if `fd` does not block. `what` is as for fail_writing, and like
 * `error` may be NULL. */
bool disk_write_all(int fd, const void *bytes, size_t length, const char *what, GError **error);

/* Renames `temporary`, which `fd` has open, to `path`, so that readers see the old file or the
 * whole new one. If `durable`, both are on the disk before it returns. */
bool disk_replace(int fd, const char *temporary, const char *path, bool durable, GError **error);
