/* What is kept of a function's machine code: its fingerprint, how it was compiled, and counts. */
#pragma once
#include "lib/kernel/metric_id.h"

/* Trip counts are not in the code, so every loop is taken to run this often. */
#define CODE_TRIPS_PER_LOOP_LOG2 3
#define CODE_TRIPS_PER_LOOP (1 << CODE_TRIPS_PER_LOOP_LOG2)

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
    /* The rest are for the rules. A hot count leaves out cold paths, takes in all callees once for
     * each call, and weighs an instruction 8 times more for each loop around it, up to three. */
    HOT_WORK = PLAIN_COUNTS, /* all instructions */
    HOT_DEPTH,               /* of the deepest loop */
    HOT_GLOBAL_ACCESSES,
    HOT_GLOBAL_BYTES,
    HOT_STORE_BYTES, /* of those */
    HOT_SHARED_ACCESSES,
    HOT_SHARED_BYTES,
    HOT_SLOW, /* special functions, and conversions other than of FP64 */
    HOT_DIVISIONS,
    /* One trip of the loop with the most hot instructions, without the loops inside it. */
    HOTTEST_LOOP_SIZE,
    HOTTEST_LOOP_BYTES, /* of global and shared memory */
    /* Shares of hot counts, which need one byte. */
    PERCENT_FLOAT,     /* of all instructions */
    PERCENT_FUSED,     /* of floating-point instructions */
    PERCENT_64_BIT,    /* integer arithmetic, of all instructions */
    PERCENT_WIDE,      /* of global bytes, moved 16 or more at a time */
    PERCENT_READ_ONLY, /* of global loads */
    /* These are 0 for most kernels. */
    HOT_LOCAL,
    HOT_FP64,
    HOT_FP64_CONVERSIONS,
    HOT_TENSOR,
    HOT_ASYNC_COPIES,
    HOT_CALLS, /* of the program's own functions */
    HOT_LOOP_CALLS,
    HOT_ATOMICS, /* global */
    HOT_LOOP_ATOMICS,
    HOT_LOOP_SWAPS, /* compare-and-swap, in any memory */
    HOT_LOOP_FENCES,
    COUNT_PRINTFS, /* calls, cold or not */
    COUNT_ASSERTS,
    HOT_WARP_EXCHANGES, /* shuffles, votes and reductions within a warp */
    HOT_HEAP_CALLS,
    HOT_LOOP_STORE_BYTES,
    CODE_COUNTS,
};

/* The numbers of these two enums are stored. */
enum compile_flag {
    COMPILED_DEBUG,       /* -G */
    COMPILED_FAST_MATH,   /* --use_fast_math, or at least its -ftz */
    COMPILED_RELOCATABLE, /* -rdc */
    COMPILED_STATIC,      /* its symbol is local to its file */
    COMPILED_INCOMPLETE,  /* on if it uses what only a device link brings, and else unknown */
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
