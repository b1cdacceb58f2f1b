#include "lib/code/summary.h"

void code_summarize(const struct kernel_code *code, struct code_summary *summary)
{
    int32_t listed[KIND_COUNT] = {0}, total = 0;
    for (uint32_t r = 0; r < code->reached_count; r++) {
        const struct routine *routine = code->reached[r].routine;
        if (routine->section != code->reached[0].routine->section)
            continue;
        total += (int32_t)routine->instruction_count;
        for (uint32_t i = 0; i < routine->instruction_count; i++)
            listed[routine->instructions[i].kind]++;
    }
    int32_t *counts = summary->counts;
    counts[COUNT_TOTAL] = total;
    if (code->unknown_count)
        return;
    counts[COUNT_FP64] = listed[KIND_FP64];
    counts[COUNT_TENSOR] = listed[KIND_TENSOR];
    counts[COUNT_GLOBAL_LOADS] = listed[KIND_GLOBAL_LOAD];
    counts[COUNT_GLOBAL_STORES] = listed[KIND_GLOBAL_STORE];
    counts[COUNT_GLOBAL_ATOMICS] = listed[KIND_GLOBAL_ATOMIC];
    counts[COUNT_SHARED] =
        listed[KIND_SHARED_LOAD] + listed[KIND_SHARED_STORE] + listed[KIND_SHARED_ATOMIC];
    counts[COUNT_LOCAL] = listed[KIND_LOCAL_LOAD] + listed[KIND_LOCAL_STORE];
    counts[COUNT_CALLS] = listed[KIND_CALL];
    counts[COUNT_BARRIERS] = listed[KIND_BARRIER];
}
