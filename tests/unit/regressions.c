/* The regression index, lineage and blame, on a real database. */
#include "lib/history/code_sizes.h"
#include "lib/history/ingest.h"
#include "lib/history/regression_index.h"
#include "lib/history/totals.h"
#include "lib/kernel/name.h"
#include "lib/regressions/culprit.h"
#include "lib/store/projects.h"

#include <glib/gstdio.h>
#include <stdlib.h>

struct fixture {
    char *path;
    struct store *store;
    int64_t project_id;
    int build_count;
};

static void set_up(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    g_close(g_file_open_tmp("regressions-XXXXXX.db", &fixture->path, NULL), NULL);
    fixture->store = store_open(fixture->path, true, NULL);
    g_autoptr(session_t) session = store_write(fixture->store);
    fixture->project_id = store_add_project(session, "app");
    g_assert_true(session_commit(session, NULL));
}

static void tear_down(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    store_close(fixture->store);
    g_remove(fixture->path);
    g_free(fixture->path);
}

/* "_Z1av=32 b=cut": a symbol with its registers, or with a log that ends before its numbers. */
static struct facts *parse_kernels(const char *kernels)
{
    struct facts *facts = facts_new();
    g_auto(GStrv) words = g_strsplit_set(kernels, " =", -1);
    for (char **word = words; *word; word += 2) {
        struct record kernel = record_blank(RECORD_KERNEL);
        kernel.symbol = facts_label(facts, word[0]);
        kernel.arch = "sm_80";
        kernel.source = word[0][0] == 'z' ? "z.cu" : "main.cu";
        kernel.metrics[METRIC_REGISTERS] = (int32_t)strtol(word[1], NULL, 10);
        kernel.metrics[METRIC_CODE_SIZE] = 100 * kernel.metrics[METRIC_REGISTERS];
        if (g_str_equal(word[1], "cut"))
            g_ptr_array_add(facts->incomplete, (char *)kernel.symbol);
        else
            facts_add(facts, &kernel);
    }
    return facts;
}

/* Stores or replaces a build. Its commit and its time are its number, which is also its id. */
static void put_build(struct fixture *fixture, int number, const char *kernels)
{
    g_autoptr(session_t) session = store_write(fixture->store);
    g_autoptr(ancestry_t) ancestry = ancestry_open(session, fixture->project_id);
    g_autoptr(facts_t) facts = parse_kernels(kernels);
    g_autofree char *commit = g_strdup_printf("%d", number);
    struct ingest_request request = {.facts = facts, .ancestry = ancestry, .replace = true};
    request.build = (struct build){.project_id = fixture->project_id,
                                   .time = number,
                                   .shards_expected = 1,
                                   .commit = commit,
                                   .variant = DEFAULT_VARIANT};
    g_assert_cmpint(ingest_store(session, &request, NULL), !=, INGEST_REFUSED);
    g_assert_true(session_commit(session, NULL));
}

static void add_build(struct fixture *fixture, const char *kernels)
{
    put_build(fixture, ++fixture->build_count, kernels);
}

static struct regression_index *open_index(struct fixture *fixture, struct session *session)
{
    return regression_index_open(fixture->store, session, fixture->project_id, NULL, NULL, NULL);
}

static void describe(GString *out, const struct culprit *culprit)
{
    g_string_append_printf(out, "%s%s:%d-", out->len ? " " : "", culprit->after->name->short_name,
                           (int)culprit->introduced_id);
    if (culprit->ended_id)
        g_string_append_printf(out, "%d", (int)culprit->ended_id);
}

/* "a:4- a:2-3": one regression since build 4, and one from build 2 until build 3. */
static void assert_index(struct fixture *fixture, const char *expected)
{
    g_autoptr(session_t) session = store_read(fixture->store);
    g_autoptr(regression_index_t) index = open_index(fixture, session);
    struct regression_filter filter = regression_filter_for(index->id);
    g_autoptr(GArray) regressions = store_list_regressions(session, &filter, -1, 0);
    g_autoptr(facts_t) memory = facts_new();
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < regressions->len; i++) {
        struct culprit culprit =
            culprit_of_regression(session, index->id, regression_at(regressions, i), memory);
        describe(found, &culprit);
    }
    g_assert_cmpstr(found->str, ==, expected);
}

/* `runs` has the builds and registers of each kernel's runs: "1-2=32 3-3=40; ". */
static void assert_lineage(struct fixture *fixture, const char *pattern, const char *runs,
                           const char *blamed)
{
    g_autoptr(session_t) session = store_read(fixture->store);
    g_autoptr(regression_index_t) index = open_index(fixture, session);
    g_autoptr(lineage_t) lineage = lineage_trace(session, index->history, index->policy,
                                                 &(struct lineage_query){pattern}, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < lineage->ends->len; i++) {
        g_autoptr(GPtrArray) list = run_list_to(lineage->ends->pdata[i]);
        for (size_t k = 0; k < list->len; k++) {
            const struct run *run = list->pdata[k];
            g_string_append_printf(found, "%s%d-%d=%d",
                                   k   ? " "
                                   : i ? "; "
                                       : "",
                                   run->first + 1, run->last + 1,
                                   run->record->metrics[METRIC_REGISTERS]);
        }
    }
    g_assert_cmpstr(found->str, ==, runs);
    g_autoptr(GArray) culprits = culprits_of_lineage(lineage);
    g_string_truncate(found, 0);
    for (size_t i = 0; i < culprits->len; i++)
        describe(found, &g_array_index(culprits, struct culprit, i));
    g_assert_cmpstr(found->str, ==, blamed);
}

static void nested_regressions(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    static const char *const builds[] = {"a=30", "a=48", "a=48", "a=72", "a=48"};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        add_build(fixture, builds[i]);
    assert_index(fixture, "a:4-5 a:2-");
    assert_lineage(fixture, "a", "1-1=30 2-3=48 4-4=72 5-5=48", "a:2- a:4-5");
}

static void cut_log(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    add_build(fixture, "a=32 b=32 c=32");
    add_build(fixture, "a=64 b=64 c=32");
    add_build(fixture, "c=32 a=cut");
    assert_index(fixture, "a:2- b:2-");
    assert_lineage(fixture, "a", "1-1=32 2-2=64", "a:2-");
    add_build(fixture, "a=64 c=32");
    assert_index(fixture, "a:2- b:2-4");
    assert_lineage(fixture, "b", "1-1=32 2-2=64", "b:2-4");
}

static void replaced_build(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    add_build(fixture, "_Z1av=32");
    add_build(fixture, "_Z1av=64");
    add_build(fixture, "_Z1ai=64");
    add_build(fixture, "_Z1ai=32");
    assert_index(fixture, "a:2-4");
    put_build(fixture, 4, "_Z1ai=128");
    assert_index(fixture, "a:4- a:2-");
    put_build(fixture, 3, "_Z1av=24");
    assert_index(fixture, "a:4- a:2-3");
}

static void split_kernel(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    add_build(fixture, "_Z1kILi1EEvv=32");
    add_build(fixture, "_Z1kILi1EEvv=64");
    add_build(fixture, "_Z1kILi1ELb0EEvv=32 _Z1kILi1ELb1EEvv=64");
    assert_index(fixture, "k<1>:2-");
    assert_lineage(fixture, "k<1, true>", "1-1=32 2-2=64 3-3=64", "k<1>:2-");
    assert_lineage(fixture, "k<1>", "1-1=32 2-2=64 3-3=32; 1-1=32 2-2=64 3-3=64", "k<1>:2-");
}

static void totals_follow(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    add_build(fixture, "a=32 b=32");
    add_build(fixture, "a=64 c=16 d=8");
    g_autoptr(session_t) session = store_read(fixture->store);
    g_autoptr(regression_index_t) index = open_index(fixture, session);
    g_auto(step_t) step = store_load_step(session, index->id, 2);
    struct totals totals = totals_of(&step, "sm_80");
    g_assert_cmpint(totals.kernels, ==, 3);
    g_assert_cmpint(totals.sums[METRIC_CODE_SIZE], ==, 8800);
    g_assert_cmpint(totals.sums[METRIC_OCCUPANCY], ==, OCCUPANCY_FULL * 5 / 2);
    g_assert_cmpint(totals_of(&step, "sm_90").kernels, ==, 0);
}

static void sizes_by_file(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    add_build(fixture, "a=10 b=20");
    add_build(fixture, "a=10 z=40");
    g_autoptr(session_t) session = store_read(fixture->store);
    g_autoptr(regression_index_t) index = open_index(fixture, session);
    g_autoptr(timeline_t) timeline = store_load_timeline(session, index->history->head, 0);
    g_autoptr(GArray) files = code_sizes_by_file(session, timeline, NULL, BY_SIZE);
    const struct file_sizes *file = &g_array_index(files, struct file_sizes, 0);
    g_assert_cmpuint(files->len, ==, 2);
    g_assert_cmpstr(file[0].source, ==, "z.cu");
    g_assert_true(file[0].bytes[0] == 0 && file[0].bytes[1] == 4000);
    g_assert_true(file[1].bytes[0] == 3000 && file[1].bytes[1] == 1000);
}

static void assert_recent(struct fixture *fixture, bool deriving, int64_t open_count)
{
    g_autoptr(session_t) session = store_read(fixture->store);
    g_autoptr(regression_index_t) index = regression_index_open_recent(
        fixture->store, session, fixture->project_id, NULL, NULL, NULL);
    g_assert_cmpint(index->deriving, ==, deriving);
    g_assert_cmpint(store_count_open_regressions(session, index->id, NULL), ==, open_count);
}

static void recent_first(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    add_build(fixture, "a=32 b=32");
    while (fixture->build_count < 130)
        add_build(fixture, "a=64 b=32");
    assert_recent(fixture, true, 0);
    add_build(fixture, "a=64 b=64");
    assert_recent(fixture, true, 1);
    g_assert_true(regression_index_derive_pending(fixture->store, &(int){0}, NULL));
    assert_recent(fixture, false, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name, test) g_test_add(name, struct fixture, NULL, set_up, test, tear_down)
    ADD("/regressions/each lasts until it is undone", nested_regressions);
    ADD("/regressions/a log that is cut short ends none", cut_log);
    ADD("/regressions/replacing a build rewinds the index", replaced_build);
    ADD("/regressions/one follows a kernel that becomes several", split_kernel);
    ADD("/totals/they follow the kernels", totals_follow);
    ADD("/totals/code size is summed by file", sizes_by_file);
    ADD("/regressions/recent builds answer while older ones are derived", recent_first);
    return g_test_run();
}
