/* The output of one compile or link, read at once. The launcher completes ptxas's report with it.
 * lib/input/input.h is the way to read any other binary. */
#pragma once
#include "lib/kernel/facts.h"

struct object {
    struct facts *facts; /* of its cubins, as cubin_read gives them */
    bool relocatable;    /* the numbers are provisional until a device link */
    GPtrArray *modules;  /* as in struct container */
    /* Of the device code alone, so that stripping a program leaves it. NULL if there is none. */
    char *digest;
};

/* An ELF file without device code gives an object without kernels. */
struct object *object_read(const char *path, GError **error);
void object_free(struct object *object);
typedef struct object object_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(object_t, object_free)
