#include "lib/verdict/code_estimate.h"

#include "lib/kernel/code_summary.h"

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

/* Of floating-point instructions, or of all where there are few of those. */
static double arithmetic_ratio(const struct code_pair *pair)
{
    bool has_floats =
        MAX(pair->before[PERCENT_FLOAT], pair->after[PERCENT_FLOAT]) >= FLOAT_PERCENT_TO_TRUST;
    return ratio_of(pair, HOT_WORK) * (has_floats ? ratio_of(pair, PERCENT_FLOAT) : 1);
}

double code_data_scale(const struct code_pair *pair)
{
    /* Fewer bytes may only mean that accesses were saved, unless the arithmetic and the traffic to
     * global memory shrink too. */
    double others = MAX(arithmetic_ratio(pair), ratio_of(pair, HOT_GLOBAL_BYTES));
    return MAX(data_ratio(pair), MIN(others, 1));
}

double code_cost_ratio(const struct code_pair *pair)
{
    double before = cost_without_fp64(pair->before) + fp64_extra(pair->before, pair->gpu);
    double after = cost_without_fp64(pair->after) + fp64_extra(pair->after, pair->gpu);
    return (after / code_data_scale(pair) + THREAD_START_COST) / (before + THREAD_START_COST);
}

double code_shrunk_loop_ratio(const struct code_pair *pair)
{
    double bytes = ratio_of(pair, HOTTEST_LOOP_BYTES);
    /* The whole kernel must shrink with it, or another loop has merely become the hottest. And with
     * as many accesses as before, it is only the type that is smaller. */
    double whole = MAX(data_ratio(pair), sum_ratio(pair, HOT_GLOBAL_ACCESSES, HOT_SHARED_ACCESSES));
    whole = MAX(whole, arithmetic_ratio(pair));
    bool has_shrunk = bytes > 0 && bytes <= 0.5 && whole <= 0.75 &&
                      pair->after[HOT_DEPTH] >= pair->before[HOT_DEPTH];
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
    /* A bulk copy does not say how much it moves. */
    if (pair->after[HOT_ASYNC_COPIES] != pair->before[HOT_ASYNC_COPIES])
        return false;
    double bytes = ratio_of(pair, HOT_GLOBAL_BYTES);
    if (pair->before[PERCENT_WIDE] < WIDE_PERCENT_THAT_MATTERS)
        return bytes <= 1.05 && splits_accesses(pair, HOT_GLOBAL_ACCESSES, HOT_GLOBAL_BYTES);
    return pair->before[PERCENT_WIDE] - pair->after[PERCENT_WIDE] >= WIDE_PERCENT_THAT_MATTERS &&
           ratio_of(pair, PERCENT_WIDE) * bytes <= 0.75 && ratio_of(pair, HOT_GLOBAL_ACCESSES) > 1;
}

bool code_shared_narrows(const struct code_pair *pair)
{
    return ratio_of(pair, HOT_SHARED_BYTES) <= 1.25 &&
           splits_accesses(pair, HOT_SHARED_ACCESSES, HOT_SHARED_BYTES);
}
