/* Assembles PTX with the toolkit's ptxas, and keeps the figures in the user's cache folder. */
#pragma once
#include "lib/input/binary/binary_reader.h"

/* PTXTRACK_PTXAS; else the one on PATH, beside nvcc, or in the toolkit's usual folders. Fails with
 * ERROR_NOT_FOUND. */
char *ptxas_find(GError **error);

/* Adds those of a fat binary's `options`, which may be NULL, that shape the code. The rest could
 * name files to read or write. */
void ptxas_add_options(GStrvBuilder *command, const char *options);

struct ptxas *ptxas_new(void);
void ptxas_free(struct ptxas *ptxas);
/* Takes a struct ptxas, which threads may share. */
code_assembler ptxas_assemble;
