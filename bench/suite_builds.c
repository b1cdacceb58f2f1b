/* Work on single builds, through the CLI. */
#include "bench/server.h"
#include "bench/suites.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define CHECK_GOAL_MS 150
#define CHECK_GOAL_RECORDS 20000
#define SEED 7
#define OTHER_BYTES_PER_RECORD 3000
#define TEMPLATE_MEMBERS 5000
#define POLICY                                                                                     \
    "gpus = A100, H100\n[kernel rms_norm_*]\nblock_size = 256\n[kernel "                           \
    "gemm_tile_4]\ndynamic_smem = 16 KB\n[kernel rope_6<*>]\nblock_size = 128\n"

static struct run_cost ingest(const struct bench *bench, const char *flag, const char *target,
                              int number, const char *log)
{
    return RUN(bench->ptxtrack, "ingest", flag, target, "--project", PROJECT, "--branch", "main",
               "--commit", commit_of(number), "--parent", commit_of(number - 1), log);
}

static void measure_through_daemon(const struct bench *bench, struct world *world,
                                   const char *database, int number, double grep_ms)
{
    static struct samples by_cli, by_curl, pages;
    const char *log = bench_path(bench, "large.log");
    struct server server = server_start(bench, database);
    g_autoptr(client_t) client = client_new(&server);
    for (int round = 0; round < bench->rounds; round++) {
        world_advance(world);
        world_write_log(world, log, 0);
        samples_add(&by_cli, ingest(bench, "--server", server.url, ++number, log).ms);
        struct history history = {.world = world, .builds = number, .head = number};
        g_autofree char *query = history_next_upload(&history, log);
        samples_add(&by_curl, client_post_file(client, query, log));
        number = history.head;
    }
    report_ratio("ingest, CLI to daemon", samples_median(&by_cli), "grep", grep_ms, "ms", 12);
    report_ratio("ingest, raw log posted to daemon", samples_median(&by_curl), "grep", grep_ms,
                 "ms", 12);
    report_value("daemon's peak memory", server_stop(&server), "MB", 256);

    server = server_start(bench, database);
    report_value("build page, first view", client_get(client, "kernels?limit=100"), "ms", 0);
    for (int round = 0; round < bench->rounds; round++)
        samples_add(&pages, client_get(client, "kernels?sort=registers&limit=100&offset=5000"));
    report_value("build page, sorted again", samples_median(&pages), "ms", 0);
    report_value("every kernel as CSV", client_get(client, "kernels?format=csv"), "ms", 0);
    report_value("daemon's peak memory", server_stop(&server), "MB", 0);
}

static void bench_large_build(const struct bench *bench)
{
    static struct samples grep, parse, stored, peak;
    const char *log = bench_path(bench, "large.log"), *database = bench_path(bench, "large.db");
    g_autoptr(world_t) world = world_new(bench->large_records, SEED);
    world_write_log(world, log, 0);
    GStatBuf file;
    g_stat(log, &file);
    report_heading("One build of %d records (%.0f MB of log)", bench->large_records,
                   (double)file.st_size / 1e6);
    struct run_cost first = ingest(bench, "--db", database, 1, log);
    int number = 1;
    for (int round = 0; round < bench->rounds; round++) {
        world_advance(world);
        world_write_log(world, log, 0);
        sync();
        samples_add(&grep, RUN("grep", "-c", "registers", log).ms);
        samples_add(&parse, RUN(bench->ptxtrack, "parse", "--summary", log).ms);
        struct run_cost cost = ingest(bench, "--db", database, ++number, log);
        samples_add(&stored, cost.ms);
        samples_add(&peak, cost.peak_mb);
    }
    double grep_ms = samples_median(&grep);
    report_ratio("parse --summary", samples_median(&parse), "grep", grep_ms, "ms", 3);
    report_ratio("ingest onto its parent", samples_median(&stored), "grep", grep_ms, "ms", 12);
    report_value("its peak memory", samples_quantile(&peak, 1), "MB", 256);
    world_advance(world);
    world_write_log(world, log, OTHER_BYTES_PER_RECORD);
    report_ratio("the same with 3 KB of other text a record",
                 ingest(bench, "--db", database, ++number, log).peak_mb, "without",
                 samples_quantile(&peak, 1), "MB", 1.1);
    report_value("a project's first ingest", first.ms, "ms", 0);
    report_value("its peak memory", first.peak_mb, "MB", 0);
    measure_through_daemon(bench, world, database, number, grep_ms);
}

static double time_renamed_check(const struct bench *bench, int members)
{
    static struct samples checks;
    const char *log = bench_path(bench, "template.log");
    const char *database = bench_path(bench, "template-%d.db", members);
    g_autoptr(world_t) world = world_new_template(2 * (size_t)members, SEED);
    for (int number = 1; number <= 2; number++) {
        world_write_log(world, log, 0);
        ingest(bench, "--db", database, number, log);
        world_rename_all(world);
    }
    checks.count = 0;
    for (int round = 0; round < bench->rounds; round++)
        samples_add(&checks, RUN(bench->ptxtrack, "check", "--db", database, "--project", PROJECT,
                                 "--commit", commit_of(2))
                                 .ms);
    return samples_median(&checks);
}

static void bench_renamed_template(const struct bench *bench)
{
    report_heading("Every kernel of a template gains an argument (quadratic would be 4x)");
    double half = time_renamed_check(bench, TEMPLATE_MEMBERS / 2);
    report_ratio("check, 5,000 members", time_renamed_check(bench, TEMPLATE_MEMBERS),
                 "2,500 members", half, "ms", 2.5);
}

void bench_check(const struct bench *bench, const struct history *history)
{
    static const struct {
        const char *name;
        const char *policy;
    } cases[] = {
        {"check", ""},
        {"check, with a policy of patterns", POLICY},
        {"check, with a budget for every kernel", "max_registers = 250\n" POLICY},
    };
    static struct samples summary, parse, checks[G_N_ELEMENTS(cases)];
    const char *log = bench_path(bench, "check.log"), *policy = bench_path(bench, "policy");
    world_write_log(history->world, log, 0);
    for (int round = 0; round < bench->rounds; round++) {
        samples_add(&summary, RUN(bench->ptxtrack, "parse", "--summary", log).ms);
        samples_add(&parse, RUN(bench->ptxtrack, "parse", log).ms);
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
            g_file_set_contents(policy, cases[i].policy, -1, NULL);
            samples_add(&checks[i],
                        RUN(bench->ptxtrack, "check", "--db", history->database, "--project",
                            PROJECT, "--commit", commit_of(history->head), "--policy", policy)
                            .ms);
        }
    }
    report_heading("A verdict on %d records", bench->records);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        report_value(cases[i].name, samples_median(&checks[i]), "ms",
                     bench->records == CHECK_GOAL_RECORDS ? CHECK_GOAL_MS : 0);
    report_value("parse --summary", samples_median(&summary), "ms", 0);
    report_value("parse, with names and occupancy", samples_median(&parse), "ms", 0);
}

/* Compile times vary by more than the launcher costs, so that is measured around a stand-in that
 * replays the real compile's messages and object. */
static void bench_launcher(const struct bench *bench)
{
    static struct samples real, bare, launched;
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    report_heading("The launcher%s", nvcc ? "" : ": skipped, as there is no nvcc");
    if (!nvcc)
        return;
    g_autofree char *source =
        g_build_filename(bench->source_root, "examples/plume/advect.cu", NULL);
    const char *object = bench_path(bench, "advect.o"), *stand_in = bench_path(bench, "nvcc");
#define FLAGS                                                                                      \
    "-O3", "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90", "-c",     \
        source, "-o", object
    RUN("sh", "-c", "\"$@\" 2>\"$0.log\" && cp \"$0\" \"$0.kept\"", object, nvcc, "-Xptxas=-v",
        FLAGS);
    g_file_set_contents_full(
        stand_in,
        "#!/bin/sh\n[ \"$1\" = --version ] && exec nvcc --version\n"
        "cd \"${0%/*}\" && cp advect.o.kept advect.o && cat advect.o.log >&2\n",
        -1, G_FILE_SET_CONTENTS_NONE, 0755, NULL);
    for (int round = 0; round < bench->rounds; round++) {
        samples_add(&real, RUN(nvcc, FLAGS).ms);
        for (int repeat = 0; repeat < 5; repeat++) {
            samples_add(&bare, RUN(stand_in, FLAGS).ms);
            samples_add(&launched, RUN(bench->ptxtrack, "cc", stand_in, FLAGS).ms);
        }
    }
#undef FLAGS
    report_ratio("time added to a compile", samples_median(&launched) - samples_median(&bare),
                 "nvcc on the example's advect.cu", samples_median(&real), "ms", 0.01);
}

const struct suite large_suite = {"large", bench_large_build};

const struct suite rename_suite = {"rename", bench_renamed_template};

const struct suite launcher_suite = {"launcher", bench_launcher};
