/* The benchmark's parts. Each measures its figures in turn with their baselines. */
#pragma once
#include "bench/history.h"

struct suite {
    const char *name; /* as --only takes it */
    void (*run)(const struct bench *bench);
    bool is_part_of_another; /* so it runs only when asked for, and not with that one */
};

/* Ended by NULL. */
const struct suite *const *suites_all(void);

/* `shorter` has a tenth of the builds of `longer`. Those that upload add to the histories. */
void bench_size(const struct bench *bench, const struct history *longer, double goal_bytes);
void bench_kernel_history(const struct bench *bench, const struct history *shorter,
                          const struct history *longer);
void bench_growth(const struct bench *bench, struct history *shorter, struct history *longer);
void bench_check(const struct bench *bench, const struct history *history);
void bench_contention(const struct bench *bench, struct history *history);
void bench_rederiving(const struct bench *bench, struct history *history);
