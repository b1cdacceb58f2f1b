/* Everything that is measured on a long history and on a tenth of it. */
#include "bench/suites.h"

/* Beyond this, a row per record takes hours and tens of gigabytes. */
#define ROW_BASELINE_MAX 100000000

static void run(const struct bench *bench)
{
    bool with_rows =
        bench->with_rows && (int64_t)bench->builds * bench->records <= ROW_BASELINE_MAX;
    struct history shorter = history_generate(bench, bench->builds / 10, false);
    struct history longer = history_generate(bench, bench->builds, with_rows);
    bench_size(bench, &longer);
    bench_kernel_history(bench, &shorter, &longer);
    bench_check(bench, &longer);
    bench_growth(bench, &shorter, &longer);
    bench_contention(bench, &longer);
    bench_rederiving(bench, &longer);
    world_free(shorter.world);
    world_free(longer.world);
}

const struct suite history_suite = {"history", run};

/* Alone, this part is quick enough to run on a very long history. */
static void run_rederiving(const struct bench *bench)
{
    struct history history = history_generate(bench, bench->builds, false);
    bench_size(bench, &history);
    bench_rederiving(bench, &history);
    world_free(history.world);
}

const struct suite rederive_suite = {"rederive", run_rederiving, .is_part_of_another = true};
