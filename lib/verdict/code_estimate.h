/* What two versions of a kernel's code cost, as far as counts can tell. */
#pragma once
#include "lib/verdict/assess.h"

/* Both point to a summary's counts, all of which are known. */
struct code_pair {
    const int32_t *before;
    const int32_t *after;
    const struct gpu *gpu; /* of those that run the code, the slowest at FP64; or NULL */
};

/* The change undone. */
struct code_pair code_pair_reversed(const struct code_pair *pair);

/* How many times slower than FP32 the GPU computes FP64. */
int fp64_slowness(const struct gpu *gpu);

/* A weighted count as a share of the hot instructions; and how much that share rises. */
double code_share(const int32_t *counts, int count);
double code_share_gain(const struct code_pair *pair, int count);

/* Whether a count clearly grows, and its share with it, as unrolling alone would not do. */
bool code_gains(const struct code_pair *pair, int count);
/* An amount for each 1,024 bytes that the code moves, rounded up. */
int32_t code_per_kilobyte(const int32_t *counts, double amount);

/* The share of the later kernel's cost that its FP64 adds. */
double code_fp64_burden(const struct code_pair *pair);
/* Whether the later kernel's instructions would hide behind its reads and writes of DRAM. */
bool code_waits_for_memory(const struct code_pair *pair);

/* How much data the later code's counts stand for, against the earlier's: 4 for a loop that is
 * unrolled four times as far. In doubt it errs upwards, which understates a rise in cost. */
double code_data_scale(const struct code_pair *pair);
/* Whether a thread computes more results from each byte that it loads, as with a larger tile. */
bool code_reuses_more(const struct code_pair *pair);
/* Whether data that was reused from shared memory is now read from global memory each time. */
bool code_loses_tiling(const struct code_pair *pair);
/* Whether the same loops load and store several times as much in a trip. */
bool code_loops_over_more(const struct code_pair *pair);
/* Whether a loop without accesses trades polynomials for special functions, as __sinf does. The
 * compiler then unrolls it further, by a factor that no count shows. */
bool code_turns_to_fast_math(const struct code_pair *pair);
/* Whether a loop is unrolled less because each special function takes more arithmetic. */
bool code_lengthens_its_mathematics(const struct code_pair *pair);
/* The cost of a unit of data, after over before. */
double code_cost_ratio(const struct code_pair *pair);

/* Where the hottest loop does half as much in a trip, or less: its instructions for a unit of
 * data, after over before. Otherwise 0. */
double code_shrunk_loop_ratio(const struct code_pair *pair);

/* Whether global, or shared, memory is moved in narrower pieces. */
bool code_global_narrows(const struct code_pair *pair);
bool code_shared_narrows(const struct code_pair *pair);
