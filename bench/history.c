#include "bench/history.h"

#include "lib/api/api.h"

#define SEED 20260101
#define ONE_IN_BRANCH 5
#define FIRST_COMMIT_TIME 1420070400
#define SECONDS_BETWEEN_COMMITS 10800

const char *commit_of(int build_number)
{
    g_autofree char *sha =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)&build_number, sizeof build_number);
    return g_intern_string(sha);
}

sqlite3 *database_open(const char *path)
{
    sqlite3 *database;
    if (sqlite3_open_v2(path, &database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL))
        g_error("cannot open %s", path);
    return database;
}

sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL))
        g_error("%s: %s", sql, sqlite3_errmsg(database));
    return statement;
}

static void execute(sqlite3 *database, const char *sql)
{
    if (sqlite3_exec(database, sql, NULL, NULL, NULL))
        g_error("%s: %s", sql, sqlite3_errmsg(database));
}

/* The layout to beat. It is spared names and renames: a kernel is its number. */
static sqlite3 *create_row_database(const char *path)
{
    sqlite3 *database = database_open(path);
    execute(database,
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;"
            "CREATE TABLE build (id INTEGER PRIMARY KEY, sha, branch, time, subject);"
            "CREATE TABLE usage (build_id, kernel_id, arch_id, registers, stack_frame,"
            " cumulative_stack, spill_stores, spill_loads, lmem, smem, barriers, cmem0);"
            "BEGIN");
    return database;
}

static void add_rows(sqlite3 *database, int number, const json_t *params, const struct facts *facts)
{
    sqlite3_stmt *build = database_prepare(database, "INSERT INTO build VALUES (?, ?, ?, ?, ?)");
    static const char *const texts[] = {"commit", "branch", "time", "subject"};
    sqlite3_bind_int(build, 1, number);
    for (int i = 0; i < (int)G_N_ELEMENTS(texts); i++)
        sqlite3_bind_text(build, 2 + i, json_get_text(params, texts[i]), -1, SQLITE_STATIC);
    sqlite3_step(build);
    sqlite3_finalize(build);

    sqlite3_stmt *row =
        database_prepare(database, "INSERT INTO usage VALUES (?,?,?,?,?,?,?,?,?,?,?,?)");
    for (int i = 0; i < (int)facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(facts, RECORD_KERNEL, i);
        int32_t values[12] = {number, i / 2, i % 2, [11] = cmem_get(&record->cmem, 0)};
        memcpy(values + 3, record->metrics, (METRIC_BARRIERS + 1) * sizeof(int32_t));
        for (int column = 0; column < (int)G_N_ELEMENTS(values); column++)
            values[column] == UNKNOWN ? sqlite3_bind_null(row, column + 1)
                                      : sqlite3_bind_int(row, column + 1, values[column]);
        if (sqlite3_step(row) != SQLITE_DONE)
            g_error("%s", sqlite3_errmsg(database));
        sqlite3_reset(row);
    }
    sqlite3_finalize(row);
}

static json_t *describe(int number, int parent, bool on_branch)
{
    g_autoptr(GDateTime) moment =
        g_date_time_new_from_unix_utc(FIRST_COMMIT_TIME + (gint64)number * SECONDS_BETWEEN_COMMITS);
    g_autofree char *time = g_date_time_format_iso8601(moment);
    g_autofree char *branch = on_branch ? g_strdup_printf("topic-%d", number) : g_strdup("main");
    g_autofree char *subject = g_strdup_printf("Tune the tile sizes, part %d", number);
    return json_pack("{ssssssssssss}", "project", PROJECT, "commit", commit_of(number), "parent",
                     parent ? commit_of(parent) : "", "branch", branch, "time", time, "subject",
                     subject);
}

struct history history_generate(const struct bench *bench, int builds, bool with_rows,
                                enum world_code code)
{
    struct history history = {bench_path(bench, "history-%d-%d.db", builds, code),
                              with_rows ? bench_path(bench, "rows-%d.db", builds) : NULL,
                              world_new(bench->records, SEED), builds};
    if (code)
        world_give_code(history.world, code);
    g_autoptr(GError) error = NULL;
    g_autoptr(api_t) api = api_open(history.database, (struct api_options){.create = true}, &error);
    sqlite3 *rows = with_rows ? create_row_database(history.row_database) : NULL;
    for (int number = 1; api && number <= builds; number++) {
        bool on_branch = number % ONE_IN_BRANCH == 3;
        g_autoptr(world_t) branch = on_branch ? world_branch(history.world) : NULL;
        struct world *world = on_branch ? branch : history.world;
        world_advance(world);
        g_autoptr(facts_t) facts = world_facts(world);
        g_autoptr(json_t) params = describe(number, history.head, on_branch);
        if (rows)
            add_rows(rows, number, params, facts);
        g_autoptr(json_t) result = api_call(api, api_find("ingest"), params, facts, &error);
        if (!result)
            break;
        history.head = on_branch ? history.head : number;
    }
    if (error)
        g_error("%s", error->message);
    if (rows)
        execute(rows,
                "CREATE INDEX usage_by_kernel ON usage (kernel_id, arch_id, build_id); COMMIT");
    sqlite3_close(rows);
    return history;
}

char *history_next_upload(struct history *history, const char *log)
{
    int parent = history->head;
    history->head = ++history->builds;
    if (log) {
        world_advance(history->world);
        world_write_log(history->world, log, 0);
    }
    return g_strdup_printf("builds?branch=main&commit=%s&parent=%s", commit_of(history->head),
                           commit_of(parent));
}
