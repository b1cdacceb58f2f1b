/* The records of one cubin, the ELF file that ptxas or nvlink writes for one architecture. */
#pragma once
#include "lib/input/binary/elf_file.h"
#include "lib/kernel/facts.h"

/* "sm_90a". A cubin of CUDA 12.8 or later tells its suffix only if ptxas made it. */
char *cubin_arch(const struct elf_file *file);

/* The bytes that linked code counts in a kernel's shared memory, and ptxas's report leaves out. */
int32_t cubin_reserved_smem(const char *arch);

/* Adds what `ptxas -v` prints of its kernels, functions and module, with launch bounds and code
 * size; and the toolkit, where the cubin names it. */
bool cubin_read(const struct elf_file *file, const char *arch, struct facts *facts, GError **error);
