/* Decodes a module's routines as its kernels need them, and finds out what each call leads to. */
#pragma once
#include "lib/code/module.h"
#include "lib/code/routine.h"

/* Borrows the module. NULL if its architecture is unknown. */
struct program *program_new(const struct code_module *module);
void program_free(struct program *program);
typedef struct program program_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(program_t, program_free)

/* The code of the kernel that starts the section, valid until the next call. NULL if there is none,
 * or if so many kernels share so much code that going through it for each would take too long. */
const struct kernel_code *program_kernel(struct program *program, uint32_t section);
