/* What is kept of a function's machine code: its fingerprint, how it was compiled, and counts. */
#pragma once
#include "lib/kernel/metric.h"

/* Their order is stored, so new ones go last. */
enum code_count {
    /* Instructions as a disassembler lists them, with the callees in the kernel's section. */
    COUNT_TOTAL,
    COUNT_FP64,
    COUNT_TENSOR,
    COUNT_GLOBAL_LOADS,
    COUNT_GLOBAL_STORES,
    COUNT_GLOBAL_ATOMICS,
    COUNT_SHARED,
    COUNT_LOCAL,
    COUNT_CALLS,
    COUNT_BARRIERS,
    PLAIN_COUNTS,
    /* The rest are for the rules. */
    CODE_COUNTS = PLAIN_COUNTS,
};

/* The numbers of these two enums are stored. */
enum compile_flag {
    COMPILED_DEBUG,       /* -G */
    COMPILED_FAST_MATH,   /* --use_fast_math, or at least its -ftz */
    COMPILED_RELOCATABLE, /* -rdc */
    COMPILE_FLAGS,
};

enum flag_state {
    FLAG_UNKNOWN,
    FLAG_OFF,
    FLAG_ON,
};

struct code_summary {
    uint64_t fingerprint; /* equal ones promise equal code */
    enum flag_state flags[COMPILE_FLAGS];
    int32_t max_registers;       /* -maxrregcount: 0 if it was not given, or UNKNOWN */
    int32_t counts[CODE_COUNTS]; /* each may be UNKNOWN */
};

/* One in which all but the fingerprint is unknown. */
struct code_summary code_summary_blank(uint64_t fingerprint);

/* The JSON field of a plain count: "global_loads". */
const char *code_count_id(enum code_count count);
