/* Reads the device code of any number of files into one set of records. */
#pragma once
#include "lib/input/binary/read_options.h"

/* Where bytes come from, and what is known of them. */
struct origin {
    const char *label;
    const char *path;    /* as in struct code */
    const char *member;  /* its name in an archive, or NULL */
    bool in_folder;      /* found there rather than named, so only device code is looked for */
    bool cubins_known;   /* the launcher has recorded them, which leaves the PTX */
    bool launcher_built; /* its folder was, so a library that names no source is another's */
    /* Given the name that the file has for a source, or NULL, returns the project's, or NULL. */
    char *(*find_source)(const struct origin *origin, const char *name);
    void *source_finder;
    double position; /* how far through its archive it lies, from 0 to 1 */
};

struct binary_reader *binary_reader_new(const struct read_options *options);
void binary_reader_free(struct binary_reader *reader);

/* These fail for damage that shows in headers. Other damage is reported when finishing. */
bool binary_reader_add(struct binary_reader *reader, struct file_part file,
                       const struct origin *origin, GError **error);
bool binary_reader_add_ptx(struct binary_reader *reader, struct file_part file,
                           const struct origin *origin, GError **error);
/* A file that may hold device code, and cannot be read. `reason` is as a gap's. */
void binary_reader_add_unread(struct binary_reader *reader, const struct origin *origin,
                              const char *reason);
/* `head` is the start of any other file, which may tell how a cubin beside it is launched. */
void binary_reader_add_neighbour(struct binary_reader *reader, const char *label, struct span head);

/* How many files with device code there have been. */
size_t binary_reader_count(const struct binary_reader *reader);

/* Adds the records to `facts`, less those that it has from a log or from the launcher, and a gap
 * for what was not read. */
bool binary_reader_finish(struct binary_reader *reader, struct facts *facts, GError **error);
