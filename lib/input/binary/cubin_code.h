/* What is kept of the code of a cubin's kernels: fingerprints, compile flags and counts. */
#pragma once
#include "lib/input/binary/cubin_function.h"
#include "lib/kernel/packed_code.h"

/* Borrows the file. */
struct cubin_code *cubin_code_new(const struct elf_file *file);
void cubin_code_free(struct cubin_code *code);
typedef struct cubin_code cubin_code_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cubin_code_t, cubin_code_free)

/* To live as long as `facts`. NULL if its code cannot be read. */
const struct packed_code *cubin_code_pack(struct cubin_code *code,
                                          const struct cubin_function *kernel, struct facts *facts);
