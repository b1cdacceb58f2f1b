/* The change-only layout beside an indexed row per record. */
#include "bench/suites.h"
#include "lib/api/api.h"
#include "lib/history/lineage.h"
#include "lib/kernel/name.h"
#include "lib/store/projects.h"

#define KERNELS_SAMPLED 40

static double query_number(const char *path, const char *sql)
{
    sqlite3 *database = database_open(path);
    sqlite3_stmt *statement = database_prepare(database, sql);
    double number = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_double(statement, 0) : 0;
    sqlite3_finalize(statement);
    sqlite3_close(database);
    return number;
}

void bench_size(const struct bench *bench, const struct history *longer, double goal_bytes)
{
    static const char whole_size[] =
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    double record_builds = (double)longer->builds * bench->records;
    double names =
        query_number(longer->database, "SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'symbol%'");
    double rest = query_number(longer->database, whole_size) - names;
    report_heading("The database at %d builds of %d records", longer->builds, bench->records);
    report_value("names", names / 1e6, "MB", 0);
    report_value("all else", rest / 1e6, "MB", 0);
    report_value("all else, per record-build", rest / record_builds, "bytes", goal_bytes);
    if (longer->row_database)
        report_ratio("all else", rest / 1e6, "a row per record",
                     query_number(longer->row_database, whole_size) / 1e6, "MB", 1.0 / 50);
}

static char *key_of(const char *symbol)
{
    g_autoptr(facts_t) facts = facts_new();
    struct record *record = facts_add(facts, &(struct record){.symbol = symbol});
    kernel_names_assign(facts, NULL);
    return g_strdup(record->name->key);
}

/* Both sides end with a build's commit, time and subject and the numbers, for each build. */
static double time_lineage(struct api *api, const char *key, int *points)
{
    double start = now_ms();
    g_autoptr(session_t) session = store_read(api_store(api));
    g_autoptr(branch_history_t) history =
        branch_history_load(session, store_find_project(session, PROJECT), "main", NULL, NULL);
    g_autoptr(policy_t) policy = policy_load(session, branch_history_policy_id(history), NULL);
    g_autoptr(lineage_t) lineage =
        lineage_trace(session, history, policy, &(struct lineage_query){key, "sm_80"}, NULL);
    *points = 0;
    for (const struct run *run = lineage->ends->pdata[0]; run; run = run->before)
        for (int position = run->first; position <= run->last; position++)
            *points += lineage->timeline->moments[position].commit && run->record;
    return now_ms() - start;
}

static double time_rows(sqlite3_stmt *statement, int kernel, int *points)
{
    double start = now_ms();
    sqlite3_bind_int(statement, 1, kernel);
    for (*points = 0; sqlite3_step(statement) == SQLITE_ROW; ++*points)
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            column < 3 ? (void)sqlite3_column_text(statement, column)
                       : (void)sqlite3_column_int(statement, column);
    sqlite3_reset(statement);
    return now_ms() - start;
}

static void measure_histories(const struct bench *bench, const struct history *history,
                              double *lineage_ms, double *rows_ms)
{
    static struct samples lineages, queried;
    lineages.count = queried.count = 0;
    g_autoptr(api_t) api = api_open(history->database, (struct api_options){0}, NULL);
    sqlite3 *rows = history->row_database ? database_open(history->row_database) : NULL;
    sqlite3_stmt *statement =
        rows ? database_prepare(rows, "SELECT sha, time, subject, registers, stack_frame,"
                                      " cumulative_stack, spill_stores, spill_loads, lmem, smem,"
                                      " barriers, cmem0 FROM usage JOIN build ON id = build_id"
                                      " WHERE kernel_id = ? AND arch_id = 0 AND branch = 'main'"
                                      " ORDER BY build_id")
             : NULL;
    for (int sample = 0; sample < KERNELS_SAMPLED; sample++) {
        int kernel = sample * (bench->records / 2 / KERNELS_SAMPLED), found, expected;
        g_autofree char *key = key_of(world_symbol(history->world, kernel));
        /* Each runs twice, and the second counts, so that neither waits for the disk. */
        time_lineage(api, key, &found);
        samples_add(&lineages, time_lineage(api, key, &found));
        if (!rows)
            continue;
        time_rows(statement, kernel, &expected);
        samples_add(&queried, time_rows(statement, kernel, &expected));
        if (found != expected)
            g_error("the history of %s has %d points, not %d", key, found, expected);
    }
    *lineage_ms = samples_median(&lineages);
    *rows_ms = rows ? samples_median(&queried) : 0;
    sqlite3_finalize(statement);
    sqlite3_close(rows);
}

void bench_kernel_history(const struct bench *bench, const struct history *shorter,
                          const struct history *longer)
{
    double short_ms, long_ms, rows_ms;
    measure_histories(bench, shorter, &short_ms, &rows_ms);
    measure_histories(bench, longer, &long_ms, &rows_ms);
    report_heading("One kernel's history at %d builds, read from the database", longer->builds);
    report_ratio("history", long_ms, "a tenth of the builds", short_ms, "ms", 10);
    if (longer->row_database)
        report_ratio("history", long_ms, "a row per record", rows_ms, "ms", 1);
}
