/* A nameless temporary file. An ELF file's table of sections is at its end, so one that arrives as
 * a stream is kept here, rather than in memory. */
#pragma once
#include "lib/input/binary/code.h"

/* All zero until the first bytes come. */
struct spool_file {
    bool is_open;
    struct file_part contents;
};

/* `place`, unless NULL, is set to where the bytes went. */
bool spool_file_append(struct spool_file *file, struct span bytes, struct file_part *place,
                       GError **error);
bool spool_file_empty(struct spool_file *file, GError **error);
void spool_file_close(struct spool_file *file);
