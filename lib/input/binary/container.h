/* Lists the device code of a host object, library or program, a fat binary, or a cubin. Only
 * headers are read. */
#pragma once
#include "lib/input/binary/code.h"

/* Begins the names that CuPy puts before the code of a module with name expressions. */
#define CUPY_NAMES_MAGIC "\223CUPYNE"
#define LTO_IR_MAGIC "\xed\x43\x4e\x7f"

struct container {
    GArray *entries;       /* struct code_entry, in the order of the file */
    struct file_part code; /* holds them all */
    GArray *data;          /* struct file_part: other sections, which may have code embedded */
    bool is_host_object;
    bool is_host_program; /* or shared library */
    bool relocatable;     /* compiled with -rdc; a cubin says so itself */
    bool links;           /* holds the result of a device link */
    GPtrArray *modules; /* nvcc's names for the relocatable objects that it is or was linked from */
    uint64_t compile_id; /* differs between runs of nvcc, and not between copies; 0 if unknown */
    bool has_host_lto;   /* its device code is hidden in the host compiler's bytecode */
    GStringChunk *texts;
};

/* An ELF file without device code has no entries. `file.fd` must stay open while they are used. */
struct container *container_open(struct file_part file, GError **error);
/* Searches all its data, and returns an array of struct code_entry. */
GArray *container_find_embedded(struct container *container, GError **error);
/* Whether what is left of a damaged file shows that it held device code. */
bool container_shows_code(struct file_part file);
void container_free(struct container *container);
typedef struct container container_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(container_t, container_free)
