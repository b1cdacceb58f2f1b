/* A thin archive, from `ar T`, holds the paths of its objects in place of their bytes. */
#pragma once
#include "lib/input/binary/code.h"

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

/* Its members' paths, each once. They are absolute, or relative to the archive's folder. */
GPtrArray *thin_archive_members(struct file_part file, GError **error);
