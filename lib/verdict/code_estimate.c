#include "lib/verdict/code_estimate.h"

#include "lib/kernel/code_summary.h"

#include <math.h>

/* Costs are in units of one FP32 instruction. The rates behind them are those of the CUDA
 * programming guide's table of throughputs, halved where another pipe can work meanwhile. */
#define SLOW_INSTRUCTION_EXTRA 3
#define LOCAL_ACCESS_EXTRA 3
#define FP64_CONVERSION_SLOWNESS 8
/* What an H100 issues while its DRAM delivers a byte. */
#define DRAM_BYTE_COST 8
/* Between a hit in L1 and a read from DRAM. It keeps a kernel that waits for memory from being
 * judged by its arithmetic, as the next does for one that is over as soon as it starts. */
#define GLOBAL_BYTE_COST 2
#define THREAD_START_COST 64

/* With less, what counts as floating-point arithmetic is mostly the compiler moving constants. */
#define FLOAT_PERCENT_TO_TRUST 5
#define WIDE_PERCENT_THAT_MATTERS 30
/* About one division in the instructions of a powf. */
#define DIVISION_SHARE_THAT_MATTERS 0.005
#define REUSE_THAT_MATTERS 1.1
#define SAME_MIX_PERCENT 10
/* Less may come from a loop's remainder or from scheduling. */
#define CLEAR_GROWTH 1.5

struct code_pair code_pair_reversed(const struct code_pair *pair)
{
    return (struct code_pair){pair->after, pair->before, pair->gpu};
}

int fp64_slowness(const struct gpu *gpu)
{
    int arch = gpu ? gpu->number : 0;
    if (arch == 70 || arch == 80 || arch == 90 || arch == 100)
        return 2;
    return arch == 72 || arch == 75 ? 32 : 64;
}

double code_share(const int32_t *counts, int count)
{
    return (double)counts[count] / MAX(counts[HOT_WORK], 1);
}

double code_share_gain(const struct code_pair *pair, int count)
{
    return code_share(pair->after, count) - code_share(pair->before, count);
}

static double fp64_extra(const int32_t *counts, const struct gpu *gpu)
{
    int slowness = fp64_slowness(gpu);
    return (slowness - 1.0) * counts[HOT_FP64] +
           (MAX(slowness, FP64_CONVERSION_SLOWNESS) - 1.0) * counts[HOT_FP64_CONVERSIONS];
}

static double cost_without_fp64(const int32_t *counts)
{
    return counts[HOT_WORK] + (double)SLOW_INSTRUCTION_EXTRA * counts[HOT_SLOW] +
           (double)LOCAL_ACCESS_EXTRA * counts[HOT_LOCAL] +
           (double)GLOBAL_BYTE_COST * counts[HOT_GLOBAL_BYTES];
}

double code_fp64_burden(const struct code_pair *pair)
{
    return fp64_extra(pair->after, pair->gpu) /
           (cost_without_fp64(pair->after) + THREAD_START_COST);
}

bool code_waits_for_memory(const struct code_pair *pair)
{
    return pair->after[HOT_WORK] + fp64_extra(pair->after, pair->gpu) <
           (double)DRAM_BYTE_COST * pair->after[HOT_GLOBAL_BYTES];
}

static double ratio_of(const struct code_pair *pair, int count)
{
    return (double)pair->after[count] / MAX(pair->before[count], 1);
}

static double sum_ratio(const struct code_pair *pair, int one, int other)
{
    double before = (double)pair->before[one] + pair->before[other];
    double after = (double)pair->after[one] + pair->after[other];
    return before > 0 && after > 0 ? after / before : 1;
}

static double data_ratio(const struct code_pair *pair)
{
    return sum_ratio(pair, HOT_GLOBAL_BYTES, HOT_SHARED_BYTES);
}

/* A multiply-add counts as two, so that losing its fusion changes nothing. */
static double float_operations(const int32_t *counts)
{
    return counts[HOT_WORK] * (counts[PERCENT_FLOAT] / 100.0) * (1 + counts[PERCENT_FUSED] / 100.0);
}

static bool has_floats(const int32_t *counts)
{
    return counts[PERCENT_FLOAT] >= FLOAT_PERCENT_TO_TRUST;
}

/* Of floating-point operations, or of all instructions where there are few of those. */
static double arithmetic_ratio(const struct code_pair *pair)
{
    if (!has_floats(pair->before) && !has_floats(pair->after))
        return ratio_of(pair, HOT_WORK);
    return float_operations(pair->after) /
           MAX(float_operations(pair->before), MAX(pair->before[HOT_WORK], 1) / 100.0);
}

bool code_gains(const struct code_pair *pair, int count)
{
    return pair->after[count] > CLEAR_GROWTH * pair->before[count] &&
           code_share(pair->after, count) > CLEAR_GROWTH * code_share(pair->before, count);
}

/* Its arithmetic is then the very thing that grew, and says nothing of how much data there is. */
static bool gains_hot_divisions(const struct code_pair *pair)
{
    return code_gains(pair, HOT_DIVISIONS) &&
           code_share(pair->after, HOT_DIVISIONS) >= DIVISION_SHARE_THAT_MATTERS;
}

static bool loops_on_registers(const int32_t *counts)
{
    return counts[HOTTEST_LOOP_SIZE] > 0 && counts[HOTTEST_LOOP_BYTES] == 0;
}

static bool fuses_alike(const struct code_pair *pair)
{
    return ABS(pair->after[PERCENT_FUSED] - pair->before[PERCENT_FUSED]) <= SAME_MIX_PERCENT;
}

bool code_turns_to_fast_math(const struct code_pair *pair)
{
    return loops_on_registers(pair->before) && loops_on_registers(pair->after) &&
           code_gains(pair, HOT_SLOW) &&
           pair->after[PERCENT_FUSED] < pair->before[PERCENT_FUSED] / 3;
}

/* A loop without accesses has no bytes to show that it was unrolled. But then it repeats the same
 * mix of instructions, with less to spend on counting. */
static bool repeats_its_loop(const struct code_pair *pair)
{
    const int32_t *before = pair->before, *after = pair->after;
    double arithmetic = arithmetic_ratio(pair);
    return loops_on_registers(before) && after[HOTTEST_LOOP_BYTES] == 0 &&
           arithmetic >= CLEAR_GROWTH && after[HOT_DEPTH] <= before[HOT_DEPTH] &&
           after[PERCENT_FLOAT] >= before[PERCENT_FLOAT] && fuses_alike(pair) &&
           ratio_of(pair, HOT_SLOW) <= CLEAR_GROWTH * arithmetic && !gains_hot_divisions(pair) &&
           !code_gains(pair, PERCENT_64_BIT);
}

/* More stores stand for more results only as far as the loads or the arithmetic keep up. */
static double results_ratio(const struct code_pair *pair)
{
    const int32_t *before = pair->before, *after = pair->after;
    double loads = (double)(after[HOT_GLOBAL_BYTES] - after[HOT_STORE_BYTES]) /
                   MAX(before[HOT_GLOBAL_BYTES] - before[HOT_STORE_BYTES], 1);
    double stores = before[HOT_STORE_BYTES] ? ratio_of(pair, HOT_STORE_BYTES) : 0;
    return stores >= CLEAR_GROWTH ? MIN(stores, MAX(loads, arithmetic_ratio(pair))) : 0;
}

bool code_lengthens_its_mathematics(const struct code_pair *pair)
{
    /* The compiler unrolls a longer body less. Had only accesses been saved, the special functions
     * would not have shrunk with the bytes. */
    double data = data_ratio(pair);
    return pair->after[HOTTEST_LOOP_BYTES] > 0 && ratio_of(pair, HOTTEST_LOOP_BYTES) <= 0.25 &&
           data <= 0.3 && pair->after[HOT_SLOW] > 0 && ratio_of(pair, HOT_SLOW) <= 2 * data &&
           arithmetic_ratio(pair) >= CLEAR_GROWTH * data;
}

double code_data_scale(const struct code_pair *pair)
{
    if (repeats_its_loop(pair))
        return MAX(arithmetic_ratio(pair), data_ratio(pair));
    /* Fewer bytes may only mean that accesses were saved, unless the arithmetic and the traffic to
     * global memory shrink too. */
    double arithmetic = gains_hot_divisions(pair) || code_lengthens_its_mathematics(pair)
                            ? 0
                            : arithmetic_ratio(pair);
    double others = MAX(arithmetic, ratio_of(pair, HOT_GLOBAL_BYTES));
    return MAX(MAX(data_ratio(pair), results_ratio(pair)), MIN(others, 1));
}

bool code_reuses_more(const struct code_pair *pair)
{
    return has_floats(pair->before) && pair->after[HOT_DEPTH] > 0 &&
           pair->after[PERCENT_FLOAT] >= pair->before[PERCENT_FLOAT] &&
           results_ratio(pair) >= CLEAR_GROWTH && fuses_alike(pair) &&
           arithmetic_ratio(pair) >= MAX(CLEAR_GROWTH, REUSE_THAT_MATTERS * data_ratio(pair));
}

bool code_loses_tiling(const struct code_pair *pair)
{
    return pair->before[HOT_SHARED_BYTES] / 4 > pair->before[HOT_GLOBAL_BYTES] &&
           pair->after[HOT_SHARED_BYTES] == 0 && pair->after[HOT_DEPTH] > 0 &&
           code_gains(pair, HOT_GLOBAL_BYTES);
}

bool code_loops_over_more(const struct code_pair *pair)
{
    return pair->before[HOT_DEPTH] > 0 && pair->after[HOT_DEPTH] == pair->before[HOT_DEPTH] &&
           MIN(results_ratio(pair), ratio_of(pair, HOT_GLOBAL_ACCESSES)) >= 4;
}

int32_t code_per_kilobyte(const int32_t *counts, double amount)
{
    double bytes = (double)counts[HOT_GLOBAL_BYTES] + counts[HOT_SHARED_BYTES];
    return (int32_t)MIN(ceil(1024 * amount / MAX(bytes, 1)), INT32_MAX);
}

double code_cost_ratio(const struct code_pair *pair)
{
    double before = cost_without_fp64(pair->before) + fp64_extra(pair->before, pair->gpu);
    double after = cost_without_fp64(pair->after) + fp64_extra(pair->after, pair->gpu);
    return (after / code_data_scale(pair) + THREAD_START_COST) / (before + THREAD_START_COST);
}

/* Then they are two different loops, such as a tree of sums and the one that loads its terms. */
static bool hottest_loop_leaves_shared_memory(const struct code_pair *pair)
{
    return pair->before[HOTTEST_LOOP_BYTES] >
               pair->before[HOT_GLOBAL_BYTES] / CODE_TRIPS_PER_LOOP &&
           pair->after[HOTTEST_LOOP_BYTES] > pair->after[HOT_SHARED_BYTES] / CODE_TRIPS_PER_LOOP;
}

double code_shrunk_loop_ratio(const struct code_pair *pair)
{
    double bytes = ratio_of(pair, HOTTEST_LOOP_BYTES);
    /* The whole kernel must shrink with it, or another loop has merely become the hottest. And with
     * as many accesses as before, it is only the type that is smaller. */
    double whole = MAX(data_ratio(pair), sum_ratio(pair, HOT_GLOBAL_ACCESSES, HOT_SHARED_ACCESSES));
    whole = MAX(whole, arithmetic_ratio(pair));
    bool has_shrunk = !hottest_loop_leaves_shared_memory(pair) && bytes > 0 && bytes <= 0.5 &&
                      whole <= 0.75 && pair->after[HOT_DEPTH] >= pair->before[HOT_DEPTH];
    return has_shrunk ? ratio_of(pair, HOTTEST_LOOP_SIZE) / bytes : 0;
}

/* A smaller type narrows accesses too, but it needs no more of them. */
static bool splits_accesses(const struct code_pair *pair, int accesses, int bytes)
{
    bool leaves_doubles = pair->before[HOT_FP64] > 0 && pair->after[HOT_FP64] == 0;
    return pair->before[accesses] > 0 && !leaves_doubles &&
           ratio_of(pair, accesses) >= 1.5 * MAX(ratio_of(pair, bytes), 1);
}

/* Narrow accesses that are only added, such as a scalar tail, leave the vectors and add bytes. */
bool code_global_narrows(const struct code_pair *pair)
{
    /* One bulk copy may take the place of any number of accesses. */
    int32_t copies = pair->after[HOT_ASYNC_COPIES], old_copies = pair->before[HOT_ASYNC_COPIES];
    if (copies < old_copies || (copies > 0 && old_copies == 0))
        return false;
    double bytes = ratio_of(pair, HOT_GLOBAL_BYTES);
    if (pair->before[PERCENT_WIDE] < WIDE_PERCENT_THAT_MATTERS)
        return bytes <= 1.05 && splits_accesses(pair, HOT_GLOBAL_ACCESSES, HOT_GLOBAL_BYTES);
    /* A thread may also take one element where it took a vector. A smaller type only halves. */
    double accesses = ratio_of(pair, HOT_GLOBAL_ACCESSES);
    return pair->before[PERCENT_WIDE] - pair->after[PERCENT_WIDE] >= WIDE_PERCENT_THAT_MATTERS &&
           ratio_of(pair, PERCENT_WIDE) * bytes <= 0.75 && (accesses > 1 || bytes <= accesses / 3);
}

bool code_shared_narrows(const struct code_pair *pair)
{
    return ratio_of(pair, HOT_SHARED_BYTES) <= 1.25 &&
           splits_accesses(pair, HOT_SHARED_ACCESSES, HOT_SHARED_BYTES);
}
