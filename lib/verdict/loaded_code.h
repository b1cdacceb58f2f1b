/* Of a kernel that is compiled for several architectures, which code a GPU would load. */
#pragma once
#include "lib/kernel/facts.h"
#include "lib/occupancy/gpu.h"

/* Borrows the named `facts`, and indexes them at the first question. */
struct code_index *code_index_new(const struct facts *facts);
void code_index_free(struct code_index *index);
typedef struct code_index code_index_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(code_index_t, code_index_free)

/* The build's record of `kernel`, which may be from another build, for the newest architecture that
 * the GPU runs. NULL if there is none. */
const struct record *code_index_find(struct code_index *index, const struct gpu *gpu,
                                     const struct record *kernel);

/* Whether the GPU runs this record, and the build has no code of the kernel that it would prefer.
 * `index` may be NULL. */
bool code_index_loads(struct code_index *index, const struct gpu *gpu, const struct record *kernel);

/* Whether the GPU also runs the code of older architectures. */
bool gpu_has_choice_of_code(const struct gpu *gpu);
