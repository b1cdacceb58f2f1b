#include "lib/kernel/code_summary.h"

struct code_summary code_summary_blank(uint64_t fingerprint)
{
    struct code_summary summary = {.fingerprint = fingerprint, .max_registers = UNKNOWN};
    for (int count = 0; count < CODE_COUNTS; count++)
        summary.counts[count] = UNKNOWN;
    return summary;
}

const char *code_count_id(enum code_count count)
{
    static const char *const ids[PLAIN_COUNTS] = {
        "total",          "fp64",   "tensor", "global_loads", "global_stores",
        "global_atomics", "shared", "local",  "calls",        "barriers"};
    return ids[count];
}
