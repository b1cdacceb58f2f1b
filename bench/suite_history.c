/* Everything that is measured on a long history and on a tenth of it. */
#include "bench/suites.h"

/* Beyond this, a row per record takes hours and tens of gigabytes. */
#define ROW_BASELINE_MAX 100000000

static void run(const struct bench *bench)
{
    bool with_rows =
        bench->with_rows && (int64_t)bench->builds * bench->records <= ROW_BASELINE_MAX;
    struct history shorter = history_generate(bench, bench->builds / 10, false, WORLD_NO_CODE);
    struct history longer = history_generate(bench, bench->builds, with_rows, WORLD_NO_CODE);
    bench_size(bench, &longer, 0.5);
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
    struct history history = history_generate(bench, bench->builds, false, WORLD_NO_CODE);
    bench_size(bench, &history, 0.5);
    bench_rederiving(bench, &history);
    world_free(history.world);
}

const struct suite rederive_suite = {"rederive", run_rederiving, .is_part_of_another = true};

static void run_check(const struct bench *bench)
{
    struct history history = history_generate(bench, bench->builds, false, WORLD_NO_CODE);
    bench_check(bench, &history);
    world_free(history.world);
}

const struct suite check_suite = {"check", run_check, .is_part_of_another = true};

static void run_code(const struct bench *bench)
{
    for (enum world_code code = WORLD_FINGERPRINTS_CHANGE; code <= WORLD_COUNTS_CHANGE; code++) {
        report_heading("2%% of the fingerprints change in each build%s",
                       code == WORLD_COUNTS_CHANGE ? ", and counts with them" : "");
        struct history history = history_generate(bench, bench->builds, false, code);
        bench_size(bench, &history, code == WORLD_COUNTS_CHANGE ? 0 : 1.5);
        world_free(history.world);
    }
}

const struct suite code_suite = {"code", run_code};
