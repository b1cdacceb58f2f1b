/* Compares what nvdisasm prints of two builds of a function. */
#pragma once
#include "lib/advice/lined_cubin.h"

struct disassembly {
    struct span output; /* of `nvdisasm -c` */
    const struct lined_cubin *cubin;
};

/* A unified diff, in which other registers, labels, addresses and
 * names of functions are no change. Empty if nothing else differs. Free it. */
char *disassembly_diff(struct disassembly before, struct disassembly after);

/* The instructions with their offsets. Free it. */
char *disassembly_listing(struct disassembly disassembly);
