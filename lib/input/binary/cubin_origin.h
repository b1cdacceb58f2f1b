/* What a cubin tells of the tools and options that made it. */
#pragma once
#include "lib/code/module.h"
#include "lib/code/routine.h"
#include "lib/input/binary/elf_file.h"
#include "lib/kernel/code_summary.h"
#include "lib/kernel/facts.h"

#define LAST_OLD_ABI 7

/* Newer cubins have a note with their tool's version and options. `after` gets what follows `text`
 * in it. */
bool cubin_find_in_tool_note(const struct elf_file *file, const char *text, struct span *after);

/* "13.0.88" from that note, or "11.8" from an older header; else NULL. Lives as long as `facts`. */
const char *cubin_toolkit(const struct elf_file *file, struct facts *facts);

/* A summary with only those flags that hold for the whole cubin. */
struct code_summary cubin_flags(const struct elf_file *file);

/* No cubin records fast math, but it makes all FP32 arithmetic flush to zero. */
enum flag_state kernel_fast_math(const struct routine *kernel);
/* Whether most kernels of a cubin that was compiled as one do without it, so that the flushing of
 * another must be written in its source. */
bool cubin_lacks_fast_math(const struct elf_file *file, const struct code_module *module);
