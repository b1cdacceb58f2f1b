/* Reads a cubin's sections, symbols and relocations into the form that lib/code works on. */
#pragma once
#include "lib/code/module.h"
#include "lib/input/binary/elf_file.h"

/* Borrows from the file. NULL if it has 32 bits, no symbols, or tables that are damaged. */
struct code_module *cubin_module_read(const struct elf_file *file);
