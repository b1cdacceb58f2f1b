/* Temporary files and folders, which only their owner can open. `parent` is the folder to make one
 * in; NULL means TMPDIR. */
#pragma once
#include "lib/base/disk.h"

/* A file without a name, so that it goes when it is closed or the process dies. -1 on failure. */
int temporary_file_open(const char *parent, GError **error);
/* The same as a stream, in TMPDIR. */
FILE *temporary_stream_open(GError **error);

/* For files that need a name. Returns the new folder's absolute path. */
char *temporary_folder_new(const char *parent, GError **error);
/* Deletes the folder with all that is in it, and frees the path. Takes NULL. */
void temporary_folder_remove(char *folder);
typedef char temporary_folder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(temporary_folder_t, temporary_folder_remove)
