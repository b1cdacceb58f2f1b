/* The judge at its limits: every kernel changed, and a policy with a section for each. */
#include "bench/server.h"
#include "bench/suites.h"
#include "lib/input/facts/facts_file.h"
#include "lib/policy/policy.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SEED 7
#define MEMORY_GOAL_MB 320
#define SECTIONS 2000

static struct run_cost ingest(const struct bench *bench, const char *database, int number,
                              const char *log, const char *policy)
{
    return RUN(bench->ptxtrack, "ingest", "--db", database, "--project", PROJECT, "--branch",
               "main", "--commit", commit_of(number), "--parent", commit_of(number - 1), "--policy",
               policy, log);
}

static void write_facts(const struct world *world, const char *path)
{
    g_autoptr(facts_t) facts = world_facts(world);
    int fd = creat(path, 0644);
    if (fd < 0 || !facts_file_write(fd, facts, FACTS_FILE_PLAIN, NULL) || close(fd) != 0)
        g_error("cannot write %s", path);
}

static const char *write_policy(const struct bench *bench, const struct world *world, int sections)
{
    const char *path = bench_path(bench, "policy-%d", sections);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; sections > 0; i++) {
        const char *symbol = world_symbol(world, i);
        if (strlen(symbol) > POLICY_PATTERN_BYTES_MAX)
            continue;
        g_string_append_printf(text, "[kernel %s]\nblock_size = 256\n", symbol);
        sections--;
    }
    g_file_set_contents(path, text->str, -1, NULL);
    return path;
}

static void report_cost(const char *command, const char *format, struct run_cost cost)
{
    g_autofree char *work = g_strdup_printf("%s --format %s", command, format);
    report_value(work, cost.ms, "ms", 0);
    report_value("its peak memory", cost.peak_mb, "MB", MEMORY_GOAL_MB);
}

static void bench_all_changed(const struct bench *bench)
{
    static const char *const formats[] = {"text", "markdown", "sarif", "json", "csv", "junit"};
    const char *old = bench_path(bench, "old.log"), *new = bench_path(bench, "new.log");
    const char *database = bench_path(bench, "upgrade.db");
    g_autoptr(world_t) world = world_new(bench->large_records, SEED);
    world_give_code(world, WORLD_COUNTS_CHANGE);
    write_facts(world, old);
    world_recompile_all(world);
    write_facts(world, new);
    const char *policy = write_policy(bench, world, 1);
    ingest(bench, database, 1, old, policy);
    ingest(bench, database, 2, new, policy);

    report_heading("All of %d records change", bench->large_records);
    report_cost("diff", "text", RUN(bench->ptxtrack, "diff", old, new));
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        report_cost("check", formats[i],
                    RUN(bench->ptxtrack, "check", "--db", database, "--project", PROJECT,
                        "--commit", commit_of(2), "--format", formats[i]));
    struct server server = server_start(bench, database);
    report_cost("check --server", "json",
                RUN(bench->ptxtrack, "check", "--server", server.url, "--project", PROJECT,
                    "--commit", commit_of(2), "--format", "json"));
    report_value("daemon's peak memory", server_stop(&server), "MB", MEMORY_GOAL_MB);
}

static void bench_sections(const struct bench *bench)
{
    static const char *const works[] = {"ingest", "check", "diff"};
    static struct samples times[G_N_ELEMENTS(works)][2];
    const char *old = bench_path(bench, "old.log"), *new = bench_path(bench, "new.log");
    size_t record_count = MAX(bench->records, 4 * SECTIONS);
    g_autoptr(world_t) world = world_new(record_count, SEED);
    world_write_log(world, old, 0);
    world_advance(world);
    world_write_log(world, new, 0);
    const char *policies[] = {write_policy(bench, world, 1), write_policy(bench, world, SECTIONS)};
    for (int round = 0; round < bench->rounds; round++) {
        for (int i = 0; i < 2; i++) {
            const char *database = bench_path(bench, "sections-%d-%d.db", round, i);
            ingest(bench, database, 1, old, policies[i]);
            samples_add(&times[0][i], ingest(bench, database, 2, new, policies[i]).ms);
            samples_add(&times[1][i],
                        RUN(bench->ptxtrack, "check", "--db", database, "--project", PROJECT,
                            "--commit", commit_of(2), "--policy", policies[i])
                            .ms);
            samples_add(&times[2][i],
                        RUN(bench->ptxtrack, "diff", "--policy", policies[i], old, new).ms);
        }
    }
    report_heading("A policy of 2,000 exact names, for %zu records", record_count);
    for (size_t i = 0; i < G_N_ELEMENTS(works); i++)
        report_ratio(works[i], samples_median(&times[i][1]), "one section",
                     samples_median(&times[i][0]), "ms", 2);
}

const struct suite upgrade_suite = {"upgrade", bench_all_changed};

const struct suite sections_suite = {"sections", bench_sections};
