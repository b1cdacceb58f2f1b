/* History in a git branch: its packed size, and a check by a job that has nothing cached. */
#include "bench/suites.h"
#include "cli/client/store_branch.h"

#include <unistd.h>

#define SEED 20260102
#define BUILDS_MAX 1000
#define RECORDS_MAX 5000
#define ANCESTRY_COMMITS 1000
#define SOURCE_FILES 250

/* Each commit edits the next file in turn. */
static json_t *list_source_versions(int number)
{
    json_t *files = json_array();
    for (int file = 0; file < SOURCE_FILES; file++) {
        int last_edit = (number + file) / SOURCE_FILES * SOURCE_FILES + file;
        json_array_append_new(files, json_sprintf("%.8s src/kernels/instances/kernel_%d.cu",
                                                  commit_of(last_edit), file));
    }
    return files;
}

/* With the ancestry and the files that a full clone sends, as they are most of a description. */
static json_t *describe(int number)
{
    json_t *ancestry = json_array();
    for (int i = number; i > 1 && i > number - ANCESTRY_COMMITS; i--)
        json_array_append_new(ancestry, json_sprintf("%s %s", commit_of(i), commit_of(i - 1)));
    return json_pack("{ss ss ss so so so}", "project", PROJECT, "commit", commit_of(number),
                     "branch", "main", "ancestry", ancestry, "source_versions",
                     list_source_versions(number), "subject",
                     json_sprintf("Tune the tile sizes, part %d", number));
}

static void fill(struct world *world, int builds)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(store_branch_t) branch = store_branch_open("history", &error);
    for (int number = 1; !error && number <= builds; number++) {
        world_advance(world);
        g_autoptr(facts_t) facts = world_facts(world);
        g_autoptr(json_t) params = describe(number);
        json_decref(store_branch_call(branch, api_find("ingest"),
                                      (struct api_request){.params = params, .facts = facts},
                                      &error));
    }
    if (error)
        g_error("%s", error->message);
}

static double packed_megabytes(const char *remote)
{
    RUN("git", "-C", remote, "gc", "--quiet");
    g_autofree char *counts = NULL;
    g_spawn_sync(remote, (char *[]){"git", "count-objects", "-v", NULL}, NULL, G_SPAWN_SEARCH_PATH,
                 NULL, NULL, &counts, NULL, NULL, NULL);
    return g_ascii_strtod(strstr(counts, "size-pack:") + strlen("size-pack:"), NULL) * 1024 / 1e6;
}

static void run(const struct bench *bench)
{
    int builds = MIN(bench->builds, BUILDS_MAX), records = MIN(bench->records, RECORDS_MAX);
    report_heading("A store branch with %d builds of %d records", builds, records);
    const char *remote = bench_path(bench, "remote.git"), *log = bench_path(bench, "next.log");
    RUN("git", "init", "--quiet", "--bare", remote);
    g_autofree char *url = g_strconcat("file://", remote, NULL);
    g_setenv("PTXTRACK_STORE_REMOTE", url, true);
    g_setenv("XDG_CACHE_HOME", bench_path(bench, "cache"), true);
    g_autoptr(world_t) world = world_new(records, SEED);
    fill(world, builds);
    report_value("the packed branch", packed_megabytes(remote), "MB", 20);

    world_advance(world);
    world_write_log(world, log, 0);
    g_autofree struct samples *fresh = g_new0(struct samples, 1);
    g_autofree struct samples *cached = g_new0(struct samples, 1);
    for (int round = 0; round < 2 * bench->rounds; round++) {
        g_setenv("XDG_CACHE_HOME", bench_path(bench, "cache-%d", round / 2), true);
        samples_add(round % 2 ? cached : fresh,
                    RUN(bench->ptxtrack, "check", "--store-branch", "history", "--project", PROJECT,
                        "--commit", commit_of(builds + 1), "--parent", commit_of(builds), log)
                        .ms);
    }
    report_value("check in a fresh clone", samples_median(fresh), "ms", 3000);
    report_value("check again", samples_median(cached), "ms", 0);
    g_unsetenv("PTXTRACK_STORE_REMOTE");
}

const struct suite branch_suite = {"branch", run};
