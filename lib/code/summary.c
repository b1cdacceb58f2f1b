#include "lib/code/summary.h"

#define DEEPEST_WEIGHED_LOOP 3
/* Keeps sums far from overflow where calls nest deeply. */
#define ROUTINE_WEIGHT_MAX (1 << 24)
#define WIDE_ACCESS_BYTES 16
#define USUAL_ACCESS_BYTES 4

struct loop_body {
    uint32_t size;
    uint32_t bytes;
    uint64_t work;
};

/* All but `listed` and the counts of printf and assert are weighted, and leave out cold code. */
struct tally {
    const struct kernel_code *code;
    GHashTable *call_weights; /* from a routine to how often it is called; NULL until one is */
    uint32_t listed[KIND_COUNT];
    uint64_t of_kind[KIND_COUNT];
    uint64_t bytes_of_kind[KIND_COUNT];
    uint64_t counts[CODE_COUNTS];
    uint64_t wide_bytes, read_only_loads, multiply_adds, wide_integers;
    struct loop_body hottest;
};

static bool is_global_access(enum instruction_kind kind)
{
    return (kind >= KIND_GLOBAL_LOAD && kind <= KIND_GENERIC_ATOMIC) || kind == KIND_ASYNC_COPY ||
           kind == KIND_TEXTURE;
}

static bool is_shared_access(enum instruction_kind kind)
{
    return kind >= KIND_SHARED_LOAD && kind <= KIND_SHARED_ATOMIC;
}

static const struct routine *callee_of(const struct tally *tally, const struct instruction *call)
{
    return call->target == NO_INDEX ? NULL : &tally->code->routines[call->target];
}

static uint64_t call_weight(const struct tally *tally, const struct routine *routine)
{
    return tally->call_weights ? GPOINTER_TO_UINT(g_hash_table_lookup(tally->call_weights, routine))
                               : 0;
}

/* `weight` is 0 for a call that is cold. */
static void add_call(struct tally *tally, const struct instruction *call, uint64_t weight,
                     bool is_in_loop)
{
    const struct routine *callee = callee_of(tally, call);
    enum routine_role role = callee ? callee->role : ROLE_FUNCTION;
    tally->counts[COUNT_PRINTFS] += role == ROLE_PRINTF;
    tally->counts[COUNT_ASSERTS] += role == ROLE_ASSERT;
    if (role == ROLE_DIVISION)
        tally->counts[HOT_DIVISIONS] += weight;
    if (role == ROLE_HEAP)
        tally->counts[HOT_HEAP_CALLS] += weight;
    if (role == ROLE_FUNCTION || role == ROLE_EXTERNAL || role == ROLE_HEAP) {
        tally->counts[HOT_CALLS] += weight;
        tally->counts[HOT_LOOP_CALLS] += is_in_loop ? weight : 0;
    }
    if (!callee || !weight)
        return;
    if (!tally->call_weights)
        tally->call_weights = g_hash_table_new(NULL, NULL);
    uint64_t sum = MIN(call_weight(tally, callee) + weight, ROUTINE_WEIGHT_MAX);
    g_hash_table_insert(tally->call_weights, (void *)callee, GUINT_TO_POINTER(sum));
}

/* Returns the bytes that it moves. */
static uint32_t add_access(struct tally *tally, const struct instruction *access, uint64_t weight,
                           bool is_in_loop)
{
    enum instruction_kind kind = access->kind;
    if (kind == KIND_FENCE && is_in_loop)
        tally->counts[HOT_LOOP_FENCES] += weight;
    if (!is_global_access(kind) && !is_shared_access(kind))
        return 0;
    /* A bulk copy does not say how much it moves, but it is never narrow. */
    uint32_t assumed = kind == KIND_ASYNC_COPY ? WIDE_ACCESS_BYTES : USUAL_ACCESS_BYTES;
    uint32_t bytes = access->bytes ? access->bytes : assumed;
    tally->bytes_of_kind[kind] += weight * bytes;
    if (bytes >= WIDE_ACCESS_BYTES && is_global_access(kind))
        tally->wide_bytes += weight * bytes;
    if (access->traits & TRAIT_READ_ONLY)
        tally->read_only_loads += weight;
    if (is_in_loop && (access->traits & TRAIT_COMPARE_SWAP))
        tally->counts[HOT_LOOP_SWAPS] += weight;
    if (is_in_loop && (kind == KIND_GLOBAL_STORE || kind == KIND_GENERIC_STORE))
        tally->counts[HOT_LOOP_STORE_BYTES] += weight * bytes;
    if (is_in_loop && (kind == KIND_GLOBAL_ATOMIC || kind == KIND_GENERIC_ATOMIC))
        tally->counts[HOT_LOOP_ATOMICS] += weight;
    return bytes;
}

static void add_routine(struct tally *tally, uint32_t index)
{
    const struct reached_routine *reached = &tally->code->reached[index];
    const struct routine *routine = reached->routine;
    bool is_listed = routine->section == tally->code->reached[0].routine->section;
    /* One that is only called through a pointer has no weight from its callers. */
    uint64_t calls = MAX(call_weight(tally, routine), 1);
    int depth_left = DEEPEST_WEIGHED_LOOP - MIN(reached->depth, DEEPEST_WEIGHED_LOOP);
    g_autofree struct loop_body *bodies = g_new0(struct loop_body, routine->loop_count);
    for (uint32_t i = 0; i < routine->instruction_count; i++) {
        const struct instruction *at = &routine->instructions[i];
        bool is_cold = reached->is_cold || (at->traits & TRAIT_COLD) || at->kind == KIND_NOP;
        uint64_t weight =
            is_cold ? 0 : calls << CODE_TRIPS_PER_LOOP_LOG2 * MIN(at->depth, depth_left);
        unsigned depth = reached->depth + at->depth;
        tally->listed[at->traits & TRAIT_LISTED_AS_CALL ? KIND_CALL : at->kind] += is_listed;
        if (at->kind == KIND_CALL)
            add_call(tally, at, weight, depth > 0);
        if (is_cold)
            continue;
        tally->of_kind[at->kind] += weight;
        if (at->traits) {
            tally->multiply_adds += at->traits & TRAIT_MULTIPLY_ADD ? weight : 0;
            tally->wide_integers += at->traits & TRAIT_64_BIT ? weight : 0;
            /* A division by a constant has its check, but no reciprocal. */
            if (at->traits & (TRAIT_RECIPROCAL | TRAIT_CHECKS_DIVISION))
                tally->counts[HOT_DIVISIONS] += weight;
        }
        uint32_t bytes =
            at->kind >= KIND_GLOBAL_LOAD ? add_access(tally, at, weight, depth > 0) : 0;
        if (depth > tally->counts[HOT_DEPTH])
            tally->counts[HOT_DEPTH] = depth;
        if (bodies && at->loop != NO_INDEX) {
            bodies[at->loop].size++;
            bodies[at->loop].bytes += bytes;
            bodies[at->loop].work += weight;
        }
    }
    for (uint32_t i = 0; i < routine->loop_count; i++)
        if (bodies[i].work > tally->hottest.work)
            tally->hottest = bodies[i];
}

static void sum_listed(const uint32_t *listed, uint64_t *counts)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        counts[COUNT_TOTAL] += listed[kind];
        counts[COUNT_SHARED] += is_shared_access(kind) ? listed[kind] : 0;
    }
    counts[COUNT_FP64] = listed[KIND_FP64];
    counts[COUNT_TENSOR] = listed[KIND_TENSOR];
    counts[COUNT_GLOBAL_LOADS] = listed[KIND_GLOBAL_LOAD];
    counts[COUNT_GLOBAL_STORES] = listed[KIND_GLOBAL_STORE];
    counts[COUNT_GLOBAL_ATOMICS] = listed[KIND_GLOBAL_ATOMIC];
    counts[COUNT_LOCAL] = listed[KIND_LOCAL_LOAD] + listed[KIND_LOCAL_STORE];
    counts[COUNT_CALLS] = listed[KIND_CALL];
    counts[COUNT_BARRIERS] = listed[KIND_BARRIER];
}

static uint64_t percent(uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)(100.0 * (double)part / (double)whole) : 0;
}

static void sum_hot(struct tally *tally)
{
    const uint64_t *of = tally->of_kind, *bytes = tally->bytes_of_kind;
    uint64_t *counts = tally->counts;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        counts[HOT_WORK] += of[kind];
        counts[HOT_GLOBAL_ACCESSES] += is_global_access(kind) ? of[kind] : 0;
        counts[HOT_GLOBAL_BYTES] += is_global_access(kind) ? bytes[kind] : 0;
        counts[HOT_SHARED_ACCESSES] += is_shared_access(kind) ? of[kind] : 0;
        counts[HOT_SHARED_BYTES] += is_shared_access(kind) ? bytes[kind] : 0;
    }
    uint64_t arithmetic = of[KIND_FP16] + of[KIND_FP32] + of[KIND_FP64];
    counts[HOT_STORE_BYTES] = bytes[KIND_GLOBAL_STORE] + bytes[KIND_GENERIC_STORE];
    counts[HOT_LOCAL] = of[KIND_LOCAL_LOAD] + of[KIND_LOCAL_STORE];
    counts[HOT_FP64] = of[KIND_FP64];
    /* printf takes each float as a double, which is no choice of the programmer's. */
    bool only_prints = counts[COUNT_PRINTFS] > 0 && of[KIND_FP64] == 0;
    counts[HOT_FP64_CONVERSIONS] = only_prints ? 0 : of[KIND_FP64_CONVERSION];
    counts[HOT_WARP_EXCHANGES] = of[KIND_WARP];
    counts[HOT_SLOW] = of[KIND_SPECIAL_FUNCTION] + of[KIND_CONVERSION];
    counts[HOT_TENSOR] = of[KIND_TENSOR];
    counts[HOT_ASYNC_COPIES] = of[KIND_ASYNC_COPY];
    counts[HOT_ATOMICS] = of[KIND_GLOBAL_ATOMIC] + of[KIND_GENERIC_ATOMIC];
    counts[HOTTEST_LOOP_SIZE] = tally->hottest.size;
    counts[HOTTEST_LOOP_BYTES] = tally->hottest.bytes;
    counts[PERCENT_FLOAT] = percent(arithmetic, counts[HOT_WORK]);
    counts[PERCENT_FUSED] = percent(tally->multiply_adds, arithmetic);
    counts[PERCENT_64_BIT] = percent(tally->wide_integers, counts[HOT_WORK]);
    counts[PERCENT_WIDE] = percent(tally->wide_bytes, counts[HOT_GLOBAL_BYTES]);
    counts[PERCENT_READ_ONLY] =
        percent(tally->read_only_loads, of[KIND_GLOBAL_LOAD] + of[KIND_GENERIC_LOAD]);
}

void code_summarize(const struct kernel_code *code, struct code_summary *summary)
{
    struct tally tally = {code};
    for (uint32_t i = 0; i < code->reached_count; i++)
        add_routine(&tally, i);
    g_clear_pointer(&tally.call_weights, g_hash_table_unref);
    sum_listed(tally.listed, tally.counts);
    sum_hot(&tally);
    int known = code->unknown_count ? COUNT_TOTAL + 1 : CODE_COUNTS;
    for (int count = 0; count < known; count++)
        summary->counts[count] = (int32_t)MIN(tally.counts[count], INT32_MAX);
}
