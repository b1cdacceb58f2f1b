/* Lists the device code of a host object, library or program, a fat binary, or a cubin. Only
 * headers are read. */
#pragma once
#include "lib/input/binary/code.h"

struct container {
    GArray *entries;       /* struct code_entry, in the order of the file */
    struct file_part code; /* holds them all */
    bool is_host_object;
    bool is_host_program; /* or shared library */
    bool relocatable;     /* compiled with -rdc; a cubin says so itself */
    bool links;           /* holds the result of a device link */
    GPtrArray *modules; /* nvcc's names for the relocatable objects that it is or was linked from */
    GStringChunk *texts;
};

/* An ELF file without device code has no entries. `file.fd` must stay open while they are used. */
struct container *container_open(struct file_part file, GError **error);
void container_free(struct container *container);
typedef struct container container_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(container_t, container_free)
