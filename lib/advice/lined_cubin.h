/* A cubin with its functions and, if it has one, its line table. */
#pragma once
#include "lib/input/binary/cubin_function.h"
#include "lib/input/binary/line_table.h"

struct lined_cubin {
    GBytes *bytes;
    struct elf_file *file;
    struct line_table *table; /* or NULL */
    GArray *functions;        /* struct cubin_function */
};

/* NULL if it cannot be read. */
struct lined_cubin *lined_cubin_open(GBytes *bytes);
void lined_cubin_free(struct lined_cubin *cubin);

/* The place in the symbol table of the function that starts the section, by which nvdisasm knows
 * it. */
int lined_cubin_symbol_index(const struct lined_cubin *cubin, unsigned section);
