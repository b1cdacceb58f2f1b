/* Facts files on disk. */
#pragma once
#include "lib/input/facts/facts_file.h"

/* Adds a log or facts file to `facts`. */
bool files_read(const char *path, struct facts *facts, GError **error);

enum files_durability {
    FILES_REBUILDABLE, /* plain */
    FILES_DURABLE,     /* compressed, private, and on the disk before the call returns */
};

/* Readers see the old file or the whole new one. */
bool files_write(const char *path, const struct facts *facts, enum files_durability durability,
                 GError **error);

/* The names in a folder, sorted, as an array that frees them. */
GPtrArray *files_list(const char *folder, GError **error);

/* Adds the notes and the incomplete symbols of one input to those of the whole. */
void files_copy_remarks(struct facts *whole, const struct facts *input);
