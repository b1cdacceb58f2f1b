/* A digest of a kernel's code, its callees and the constant data that they read. It depends neither
 * on where the compiler placed things, nor on the names of functions. */
#pragma once
#include "lib/code/module.h"

/* Borrows the module. */
struct fingerprinter *fingerprinter_new(const struct code_module *module);
void fingerprinter_free(struct fingerprinter *printer);

/* False if the section holds no code, or if the module's kernels share so much that going through
 * it for each would take too long. */
bool fingerprint_kernel(struct fingerprinter *printer, uint32_t section, uint64_t *digest);

/* Whether the last kernel uses a function or variable that only a device link will bring. */
bool fingerprint_lacks_definitions(const struct fingerprinter *printer);
