#include "lib/profile/interval.h"

#include <math.h>
#include <stdlib.h>

#define ERROR_RATE 0.05
/* A coarse timer can make a few runs agree exactly, which no more of them would. */
#define RUN_DEVIATION_MIN 0.001
#define BISECTIONS 60

/* The probability of |t| < sqrt(degrees) * tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_central_probability(double angle, int degrees)
{
    bool is_odd = degrees % 2;
    double cosine = cos(angle), term = is_odd ? cosine : 1, sum = 0;
    for (int power = is_odd; power <= degrees - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double student_critical_value(double probability, int degrees)
{
    double below = 0, above = G_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        double angle = (below + above) / 2;
        *(student_central_probability(angle, degrees) < 1 - probability ? &below : &above) = angle;
    }
    return sqrt(degrees) * tan(above);
}

struct log_mean {
    double value, variance;
};

static int compare_numbers(const void *left, const void *right)
{
    double first = *(const double *)left, second = *(const double *)right;
    return (first > second) - (first < second);
}

/* The mean without `trimmed` runs at each end. For its variance they count as their neighbours. */
static struct log_mean log_mean_of(const struct run_times *times, int runs, int trimmed)
{
    g_autofree double *logs = g_new(double, runs);
    for (int run = 0; run < runs; run++)
        logs[run] = log(MAX(times->total_ns[run], 1));
    qsort(logs, runs, sizeof *logs, compare_numbers);
    int kept = runs - 2 * trimmed, last = runs - 1 - trimmed;
    double sum = 0, squares = 0;
    for (int run = trimmed; run <= last; run++)
        sum += logs[run];
    double centre = (sum + trimmed * (logs[trimmed] + logs[last])) / runs;
    for (int run = 0; run < runs; run++)
        squares += pow(logs[CLAMP(run, trimmed, last)] - centre, 2);
    return (struct log_mean){sum / kept, (squares / (kept - 1) + pow(RUN_DEVIATION_MIN, 2)) / kept};
}

struct time_ratio interval_estimate(const struct run_times *before, const struct run_times *after,
                                    int runs, int tests)
{
    int trimmed = runs / 5, kept = runs - 2 * trimmed;
    struct log_mean was = log_mean_of(before, runs, trimmed),
                    now = log_mean_of(after, runs, trimmed);
    double variance = was.variance + now.variance;
    double degrees = (kept - 1) * pow(variance, 2) / (pow(was.variance, 2) + pow(now.variance, 2));
    /* The first look is after three runs, and the parts 1/2, 1/6, 1/12... add up to 1. */
    int look = MAX(runs - 2, 1);
    double error_rate = ERROR_RATE / (look * (look + 1)) / MAX(tests, 1);
    double margin =
        student_critical_value(error_rate, MAX((int)degrees, kept - 1)) * sqrt(variance);

    struct time_ratio time = {MAX(before->best_ns, 1), MAX(after->best_ns, 1)};
    double ratio = time.after_ns / time.before_ns;
    margin = MIN(margin, log(1e6));
    time.low = MIN(exp(now.value - was.value - margin), ratio);
    time.high = MAX(exp(now.value - was.value + margin), ratio);
    return time;
}
