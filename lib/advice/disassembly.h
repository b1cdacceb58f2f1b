/* Compares what nvdisasm prints of two builds of a function. */
#pragma once
#include "lib/base/span.h"

/* A unified diff of two outputs of `nvdisasm -c`, in which other registers, labels, addresses and
 * names of functions are no change. Empty if nothing else differs. Free it. */
char *disassembly_diff(struct span before, struct span after);

/* The instructions of one such output, with their offsets. Free it. */
char *disassembly_listing(struct span output);
