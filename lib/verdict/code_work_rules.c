#include "lib/verdict/code_work_rules.h"

#include "lib/verdict/code_trade.h"

/* An address takes up to two. */
#define WIDE_INTEGERS_FOR_EACH_ACCESS 2.5
#define COST_RATIO_TO_WARN 1.2
#define COST_RATIO_TO_FAIL 1.4
#define SHRUNK_LOOP_RATIO_TO_WARN 1.1
#define SHRUNK_LOOP_RATIO_TO_FAIL 2

static bool gains_64_bit_arithmetic(const struct code_check *code)
{
    const int32_t *after = code->after;
    return after[PERCENT_64_BIT] >= code->before[PERCENT_64_BIT] + 3 &&
           after[PERCENT_64_BIT] / 100.0 >=
               WIDE_INTEGERS_FOR_EACH_ACCESS * code_share(after, HOT_GLOBAL_ACCESSES);
}

/* What most of the added work seems to be, or NULL. */
static const char *name_added_work(const struct code_check *code)
{
    const struct code_pair *pair = &code->pair;
    const int32_t *before = code->before, *after = code->after;
    double scale = code_data_scale(pair);
    struct code_pair undone = code_pair_reversed(pair);
    if (code_fp64_burden(pair) - code_fp64_burden(&undone) >= FP64_BURDEN_TO_FAIL)
        return "more of it is FP64";
    if (code_fp64_burden(&undone) == 0 && code_fp64_burden(pair) >= FP64_BURDEN_TO_EXPLAIN)
        return "much of it is now FP64";
    if (after[HOT_CALLS] > 0 && share_multiplies(code, HOT_CALLS))
        return "functions are no longer inlined";
    bool has_more_64_bit = gains_64_bit_arithmetic(code);
    if (after[HOT_DIVISIONS] > 1.5 * MAX(scale, 1) * before[HOT_DIVISIONS])
        return has_more_64_bit ? "look for a division or remainder of 64-bit integers"
                               : "look for a new division or remainder, or a function such as powf";
    if (code_lengthens_its_mathematics(pair))
        return "look for exact mathematics where it was fast, such as logf for __logf";
    if (has_more_64_bit)
        return "look for 64-bit indices or arithmetic";
    if (after[PERCENT_FLOAT] > before[PERCENT_FLOAT] && before[PERCENT_FUSED] >= 20 &&
        after[PERCENT_FUSED] <= before[PERCENT_FUSED] / 3)
        return "multiplications and additions are no longer fused, as with -fmad=false";
    return NULL;
}

/* One tensor or bulk-copy instruction stands for an unknown number of plain ones, and a call or a
 * spill costs far more than its count. */
static bool costs_compare(const struct code_check *code)
{
    return (code->before[HOT_TENSOR] > 0) == (code->after[HOT_TENSOR] > 0) &&
           (code->before[HOT_ASYNC_COPIES] > 0) == (code->after[HOT_ASYNC_COPIES] > 0) &&
           !code_gains(&code->pair, HOT_ASYNC_COPIES) && !code_turns_to_fast_math(&code->pair) &&
           !code_overhead_removed(code->check, &code->pair);
}

/* Counts are for one thread, and weigh little once a row goes to a warp or a loop to the grid. */
static bool threads_share_differently(const struct code_check *code)
{
    return (code->before[HOT_WARP_EXCHANGES] < SHUFFLES_OF_A_REDUCTION &&
            code->after[HOT_WARP_EXCHANGES] >= SHUFFLES_OF_A_REDUCTION) ||
           (code->before[HOTTEST_LOOP_BYTES] > 0 && code->after[HOT_DEPTH] == 0);
}

/* No other finding accounts for these, so a waiver for that one must not hide them. */
static bool gains_own_divisions(const struct code_check *code)
{
    return code_gains(&code->pair, HOT_DIVISIONS) && !code_gains(&code->pair, HOT_FP64) &&
           !code_gains(&code->pair, HOT_CALLS);
}

void judge_work(struct code_check *code)
{
    if (!costs_compare(code))
        return;
    const int32_t *before = code->before, *after = code->after;
    double ratio = code->cost_ratio, loop_ratio = code_shrunk_loop_ratio(&code->pair);
    struct code_pair undone = code_pair_reversed(&code->pair);
    const char *cause = name_added_work(code);
    /* While a kernel waits for its loads, it costs little to count more trips, or to divide a few
     * times outside the loops. */
    bool divides_once = gains_own_divisions(code) && after[HOT_DIVISIONS] < CODE_TRIPS_PER_LOOP;
    bool is_hidden =
        ((loop_ratio > 0 && !cause) || divides_once) && code_waits_for_memory(&code->pair);
    bool is_costly =
        (ratio >= COST_RATIO_TO_FAIL || loop_ratio >= SHRUNK_LOOP_RATIO_TO_FAIL) && !is_hidden;
    bool has_new_loop = after[HOT_DEPTH] > before[HOT_DEPTH] &&
                        after[HOT_LOOP_SWAPS] <= before[HOT_LOOP_SWAPS] &&
                        !count_is_new(code, HOT_LOOP_ATOMICS);
    code->is_explained |= code->has_suspect && !(cause && is_costly);
    code->is_explained &= !(is_costly && gains_own_divisions(code));
    enum strength strength = full_if(is_costly && !code->is_explained);
    if (code_loses_tiling(&code->pair) && !threads_share_differently(code))
        code_report(
            code, RULE_WORK, strength,
            "data that was reused from shared memory is now read from global memory each time");
    else if (code_turns_to_fast_math(&undone) && after[HOT_CALLS] <= before[HOT_CALLS])
        code_report(code, RULE_WORK, STRENGTH_WEAK,
                    "a loop has exact mathematics where it was fast, such as sinf for __sinf");
    else if (is_costly && !code->is_explained && threads_share_differently(code))
        code_report(code, RULE_WORK, STRENGTH_WEAK,
                    "the work for each unit of data grows %.1f-fold, but threads divide the data "
                    "differently, which counts cannot weigh: time it",
                    MAX(ratio, loop_ratio));
    else if (has_new_loop && !cause && ratio >= COST_RATIO_TO_WARN)
        code_report(
            code, RULE_UNROLL, strength,
            "a loop is new, or no longer unrolled, and the work for each unit of data grows "
            "%.1f-fold: look for a trip count that is no longer constant, or a changed #pragma "
            "unroll",
            ratio);
    else if (code->is_explained)
        return;
    else if (loop_ratio >= SHRUNK_LOOP_RATIO_TO_WARN && !(cause && is_costly) &&
             after[HOTTEST_LOOP_SIZE] < before[HOTTEST_LOOP_SIZE])
        code_report(
            code, RULE_UNROLL, strength,
            "the hottest loop is unrolled less, from %d to %d instructions, and takes %.0f%% "
            "more of them for each byte: look for a changed #pragma unroll, trip count or stride, "
            "a break, or a longer body",
            before[HOTTEST_LOOP_SIZE], after[HOTTEST_LOOP_SIZE], 100 * (loop_ratio - 1));
    else if (is_costly || (ratio >= COST_RATIO_TO_WARN && loop_ratio == 0))
        code_report(
            code, RULE_WORK, strength, "the work for each unit of data grows %.1f-fold: %s",
            MAX(ratio, loop_ratio),
            cause ? cause
                  : "look for new arithmetic or checks, or exact mathematics where it was fast");
}
