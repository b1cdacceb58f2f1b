#include "lib/store/nsys_export.h"

#include "lib/base/error.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

#define LAUNCHES_BY(name)                                                                          \
    "SELECT (SELECT value FROM StringIds WHERE id = name_id), blocks, threads, dynamic, launches," \
    "       time, registers, static "                                                              \
    "FROM (SELECT " name " AS name_id, gridX * gridY * gridZ AS blocks,"                           \
    "             blockX * blockY * blockZ AS threads, dynamicSharedMemory AS dynamic,"            \
    "             count(*) AS launches, sum(max(\"end\" - start, 0)) AS time,"                     \
    "             registersPerThread AS registers, staticSharedMemory AS static"                   \
    "      FROM CUPTI_ACTIVITY_KIND_KERNEL GROUP BY 1, 2, 3, 4, 7, 8)"

/* NULL if the export lacks a table or column. */
static sqlite3_stmt *prepare(sqlite3 *export, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(export, sql, -1, &statement, NULL);
    return statement;
}

static int32_t figure_in(sqlite3_stmt *row, int column)
{
    int64_t figure = sqlite3_column_int64(row, column);
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return UNKNOWN;
    return figure >= 0 && figure <= INT32_MAX ? (int32_t)figure : -1;
}

static char *text_in(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"

/* TARGET_INFO_GPU lists all the machine's GPUs. A launch has CUDA's number for its own, which
 * CUDA_VISIBLE_DEVICES changes from process to process. Older exports say less of that. */
static const char *const used_gpu_conditions[] = {
    "id IN (SELECT gpuId FROM TARGET_INFO_CUDA_DEVICE WHERE (cudaId, pid) IN"
    "       (SELECT deviceId, globalPid >> 24 & 0xffffff FROM " KERNELS "))",
    "id IN (SELECT gpuId FROM TARGET_INFO_CUDA_DEVICE"
    "       WHERE cudaId IN (SELECT deviceId FROM " KERNELS "))",
    "cuDevice IN (SELECT deviceId FROM " KERNELS ")",
    "id IN (SELECT deviceId FROM " KERNELS ")",
    "true",
};

static bool read_gpus_where(sqlite3 *export, struct profile *profile, const char *arch,
                            const char *condition)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT name, smCount, %s FROM TARGET_INFO_GPU WHERE %s LIMIT 1024", arch, condition);
    g_autoptr(sqlite3_stmt) gpus = prepare(export, sql);
    bool found = false;
    for (; gpus && sqlite3_step(gpus) == SQLITE_ROW; found = true) {
        g_autofree char *name = text_in(gpus, 0);
        profile_add_gpu(profile, name, figure_in(gpus, 2), figure_in(gpus, 1));
    }
    return found;
}

static void read_gpus(sqlite3 *export, struct profile *profile)
{
    for (size_t i = 0; i < G_N_ELEMENTS(used_gpu_conditions); i++)
        if (read_gpus_where(export, profile, "computeMajor * 10 + computeMinor",
                            used_gpu_conditions[i]) ||
            read_gpus_where(export, profile, "0", used_gpu_conditions[i]))
            return;
}

static void note_whole_graphs(sqlite3 *export, struct profile *profile)
{
    g_autoptr(sqlite3_stmt) graphs =
        prepare(export, "SELECT 1 FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE LIMIT 1");
    if (graphs && sqlite3_step(graphs) == SQLITE_ROW)
        profile_add_missing(profile,
                            "it traced CUDA graphs whole, and lacks their kernels; take it "
                            "with `nsys profile --cuda-graph-trace node`");
}

static bool refuse(sqlite3 *export, GError **error)
{
    if (g_str_has_prefix(sqlite3_errmsg(export), "no such table: CUPTI"))
        return fail(
            error, ERROR_UNUSABLE,
            "the database holds no kernel launches: profile with `nsys profile --trace cuda "
            "--cuda-graph-trace node`, and export with `nsys export --type sqlite`");
    return fail(error, ERROR_INVALID,
                "the database is damaged, or is no export of Nsight Systems: %s",
                sqlite3_errmsg(export));
}

bool nsys_export_read(const char *path, struct profile *profile, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
    g_autoptr(sqlite3) export = NULL;
    if (sqlite3_open_v2(uri, &export, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) != SQLITE_OK)
        return refuse(export, error);
    /* A view or virtual table in a table's place could compute without end. */
    sqlite3_db_config(export, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(export, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(export, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_drop_modules(export, NULL);

    /* Older exports have no mangled names. */
    g_autoptr(sqlite3_stmt) rows =
        prepare(export, LAUNCHES_BY("coalesce(mangledName, demangledName)"));
    if (!rows && !(rows = prepare(export, LAUNCHES_BY("demangledName"))))
        return refuse(export, error);
    int status;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        g_autofree char *name = text_in(rows, 0);
        struct observation seen = {
            .name = name,
            .launch = {.grid_blocks = sqlite3_column_int64(rows, 1),
                       .block_size = figure_in(rows, 2),
                       .dynamic_smem = figure_in(rows, 3),
                       .count = sqlite3_column_int64(rows, 4),
                       .total_ns = sqlite3_column_int64(rows, 5)},
            .registers = figure_in(rows, 6),
            .static_smem = figure_in(rows, 7),
            .total_smem = UNKNOWN,
        };
        if (!profile_add(profile, &seen, error))
            return false;
    }
    if (status != SQLITE_DONE)
        return refuse(export, error);
    profile_add_tool(profile, "nsys");
    read_gpus(export, profile);
    note_whole_graphs(export, profile);
    return true;
}
