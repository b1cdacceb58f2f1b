/* PTX text, and which of it a GPU would run. */
#pragma once
#include "lib/input/binary/code.h"
#include "lib/occupancy/gpu.h"

/* Whether text that starts so is PTX: its first statement is .version. */
bool ptx_begins(struct span head);
/* Sets `arch` to "compute_90a" or the like. False if the text names no target. */
bool ptx_read_arch(struct span text, char arch[CODE_ARCH_BYTES]);
/* The name of its first kernel, or NULL. */
char *ptx_first_kernel(struct span text);
/* The names of all. Free them with g_strfreev. */
char **ptx_list_kernels(struct span text);
/* Whether a compiler wrote it. */
bool ptx_is_generated(struct span text);

/* Of the entries of one fat binary, the PTX that the driver would compile for `gpu`. NULL if a
 * cubin runs there, or nothing does. */
const struct code_entry *ptx_choose(const struct code_entry *entries, size_t count,
                                    const struct gpu *gpu);
/* What to assemble PTX of `arch` for: "sm_90a". With a NULL `gpu`, its own architecture. */
char *ptx_machine_arch(const char *arch, const struct gpu *gpu);
