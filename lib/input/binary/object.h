/* Reads the kernels out of compiled code: a host object, library or program, a fat binary, or a
 * cubin. */
#pragma once
#include "lib/kernel/facts.h"

struct object {
    /* A kernel record for each entry function, with its registers, memory, launch bounds
     * and code size; and the toolkit, where the code names it. */
    struct facts *facts;
    bool relocatable;   /* the numbers are provisional until a device link */
    GPtrArray *modules; /* nvcc's names for the relocatable objects that it is or was linked from */
    /* Of the device code alone, so that stripping a program leaves it. NULL if there is none. */
    char *digest;
};

/* Takes any bytes, within time and memory in proportion to them. An ELF file without device code
 * gives an object without kernels. */
struct object *object_parse(const void *bytes, size_t length, GError **error);
struct object *object_read(const char *path, GError **error);
void object_free(struct object *object);
typedef struct object object_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(object_t, object_free)
