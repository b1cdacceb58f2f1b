/* The kernels of one cubin, the ELF file that ptxas or nvlink writes for one architecture. */
#pragma once
#include "lib/input/binary/elf_file.h"
#include "lib/kernel/facts.h"

/* The bytes that linked code counts in a kernel's shared memory, and ptxas's report leaves out. */
int32_t cubin_reserved_smem(const char *arch);

/* `arch_suffix` is the "a" or "f" that a fat binary gives, or "". */
bool cubin_read(const struct elf_file *file, const char *arch_suffix, struct facts *facts,
                uint64_t *budget, GError **error);
