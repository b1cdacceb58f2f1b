/* How sure a ratio of two times is. The unit is a run, since the launches of one process share its
 * luck with clocks and memory. */
#pragma once
#include "lib/profile/measurement.h"

#define INTERVAL_RUNS_MIN 2
#define INTERVAL_RUNS_MAX 1000

/* One build's time for the same work in each run. */
struct run_times {
    double *total_ns;
    double best_ns; /* the sum of each launch's best time: disturbances only ever add */
};

/* The ratio is that of the best times. Its interval is Yuen's on the logarithms of the totals,
 * which leaves out the fastest and the slowest fifth of the runs, and it is widened to hold the
 * ratio. With 95% confidence it holds for all of `tests` ratios at once, and however often it is
 * looked at as runs are added. */
struct time_ratio interval_estimate(const struct run_times *before, const struct run_times *after,
                                    int runs, int tests);

/* The t that Student's distribution exceeds, in either direction, with this probability. */
double student_critical_value(double probability, int degrees);
