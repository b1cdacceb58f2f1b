/* Finds the functions of a cubin. */
#pragma once
#include "lib/input/binary/cubin_function_figures.h"
#include "lib/input/binary/elf_file.h"

#define SYMBOL_IS_ENTRY 0x10 /* in st_other, of a kernel */

/* An array of struct cubin_function in order of section and start, which borrows from `file`. */
GArray *cubin_functions(const struct elf_file *file, GError **error);

/* 90 for sm_90 and sm_90a. */
int cubin_arch_number(const struct elf_file *file);
