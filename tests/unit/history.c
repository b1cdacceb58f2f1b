/* Ancestry, baselines, ingest and partial builds, on a real database. */
#include "lib/base/error.h"
#include "lib/history/baseline.h"
#include "lib/history/ingest.h"
#include "lib/store/projects.h"
#include "lib/store/sets.h"

#include <glib/gstdio.h>
#include <stdlib.h>

struct fixture {
    char *folder;
    char *path;
    struct store *store;
    struct session *session;
    int64_t project_id;
    int64_t clock;
};

static void set_up(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    fixture->folder = g_dir_make_tmp("history-XXXXXX", NULL);
    fixture->path = g_build_filename(fixture->folder, "test.db", NULL);
    fixture->store = store_open(fixture->path, true, NULL);
    fixture->session = store_write(fixture->store);
    fixture->project_id = store_add_project(fixture->session, "app");
}

static void tear_down(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    g_assert_true(session_commit(fixture->session, NULL));
    session_end(fixture->session);
    store_close(fixture->store);
    g_remove(fixture->path);
    g_rmdir(fixture->folder);
    g_free(fixture->path);
    g_free(fixture->folder);
}

struct sent {
    const char *ancestry; /* "c b a;b a": lines of a commit and its parents, its own first */
    const char *kernels;  /* "a1=32 b1=40": a1 is in a.cu and has 32 registers */
    const char *branch;
    const char *shard; /* one of two */
    bool failed, partial, retry, replace;
};

static struct facts *facts_of(const char *kernels)
{
    struct facts *facts = facts_new();
    g_auto(GStrv) words = g_strsplit_set(kernels ? kernels : "a=32", " =", -1);
    for (char **word = words; *word; word += 2) {
        struct record record = record_blank(RECORD_KERNEL);
        record.symbol = facts_label(facts, word[0]);
        record.source = facts_label(facts, (char[]){word[0][0], '.', 'c', 'u', '\0'});
        record.arch = "sm_80";
        record.metrics[METRIC_REGISTERS] = (int32_t)strtol(word[1], NULL, 10);
        facts_add(facts, &record);
    }
    return facts;
}

static enum ingest_outcome send(struct fixture *fixture, struct sent sent)
{
    g_autoptr(ancestry_t) ancestry = ancestry_open(fixture->session, fixture->project_id);
    g_auto(GStrv) lines = g_strsplit(sent.ancestry, ";", -1);
    g_autofree char *commit = g_strndup(lines[0], strcspn(lines[0], " "));
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        g_assert_true(ancestry_add(ancestry, words[0], (const char *const *)words + 1, NULL));
    }
    g_autoptr(facts_t) facts = facts_of(sent.kernels);
    facts->failed = sent.failed;
    struct ingest_request request = {.build = {.project_id = fixture->project_id,
                                               .commit = commit,
                                               .variant = DEFAULT_VARIANT,
                                               .branch = sent.branch,
                                               .time = ++fixture->clock,
                                               .shards_expected = sent.shard ? 2 : 1},
                                     .facts = facts,
                                     .ancestry = ancestry,
                                     .shard = sent.shard,
                                     .partial = sent.partial,
                                     .retry = sent.retry,
                                     .replace = sent.replace};
    g_autoptr(GError) error = NULL;
    enum ingest_outcome outcome = ingest_store(fixture->session, &request, &error);
    g_assert_true((outcome == INGEST_REFUSED) == (error != NULL));
    return outcome;
}

#define SEND(outcome, ...) g_assert_cmpint(send(fixture, (struct sent){__VA_ARGS__}), ==, outcome)

static struct build *build_of(struct fixture *fixture, const char *commit)
{
    return store_find_build(fixture->session, fixture->project_id, commit, DEFAULT_VARIANT);
}

static void assert_baseline(struct fixture *fixture, const char *commit, const char *expected,
                            int skipped_commits)
{
    g_autoptr(build_t) build = build_of(fixture, commit);
    g_auto(baseline_t) baseline = baseline_find(fixture->session, NULL, build);
    g_assert_cmpstr(baseline.build ? baseline.build->commit : NULL, ==, expected);
    if (expected)
        g_assert_cmpint(baseline.skipped_commits, ==, skipped_commits);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* A carried record is marked with a star. */
static void assert_kernels(struct fixture *fixture, const char *commit, const char *expected)
{
    g_autoptr(build_t) build = build_of(fixture, commit);
    g_autoptr(facts_t) facts = facts_new();
    store_load_set(fixture->session, build->set_id, facts);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(facts, RECORD_KERNEL, i);
        g_ptr_array_add(words, g_strdup_printf("%s=%d%s", record->symbol,
                                               record->metrics[METRIC_REGISTERS],
                                               record->carried ? "*" : ""));
    }
    g_ptr_array_sort(words, compare_texts);
    g_ptr_array_add(words, NULL);
    g_autofree char *found = g_strjoinv(" ", (char **)words->pdata);
    g_assert_cmpstr(found, ==, expected);
}

static void stored_parents_stay(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    SEND(INGEST_NEW, "m1");
    SEND(INGEST_NEW, "m4 m3;m3 m2;m2 m1");
    SEND(INGEST_NEW, "m5 m4;m4 other");
    g_autoptr(build_t) first = build_of(fixture, "m1");
    g_autoptr(build_t) last = build_of(fixture, "m5");
    g_autoptr(GPtrArray) between = ancestry_between(fixture->session, first, last);
    g_assert_cmpuint(between->len, ==, 3);
    g_assert_cmpstr(between->pdata[0], ==, "m4");
    g_assert_null(ancestry_between(fixture->session, last, first));
    SEND(INGEST_REFUSED, "m5 m1");
    SEND(INGEST_SAME, "m5 m1", .replace = true);
    assert_baseline(fixture, "m5", "m1", 0);
}

static void baseline_skips_unusable(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    SEND(INGEST_NEW, "m1");
    SEND(INGEST_NEW, "m2 m1", .failed = true);
    SEND(INGEST_NEW, "m3 m2", .shard = "one");
    SEND(INGEST_NEW, "m5 m4;m4 m3");
    assert_baseline(fixture, "m1", NULL, 0);
    assert_baseline(fixture, "m5", "m1", 3);
}

static void branch_meets_merge_base(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    SEND(INGEST_NEW, "m1");
    SEND(INGEST_NEW, "m2 m1");
    SEND(INGEST_NEW, "f1 m1", .branch = "feature");
    SEND(INGEST_NEW, "f2 f1", .branch = "feature");
    SEND(INGEST_NEW, "f3 f2 m2", .branch = "feature");
    SEND(INGEST_NEW, "m3 m2 f3");
    assert_baseline(fixture, "f2", "m1", 0);
    assert_baseline(fixture, "f3", "m2", 0);
    assert_baseline(fixture, "m3", "m2", 0);
}

static void second_uploads(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    SEND(INGEST_NEW, "m1", "a=32 b=32");
    SEND(INGEST_SAME, "m1", "b=32 a=32");
    SEND(INGEST_REFUSED, "m1", "a=40", .retry = true);
    SEND(INGEST_REPLACED, "m1", "a=40", .replace = true);
    assert_kernels(fixture, "m1", "a=40");
    SEND(INGEST_NEW, "m2 m1", "a=48", .shard = "one");
    SEND(INGEST_SHARD, "m2 m1", "b=8", .shard = "two", .failed = true);
    SEND(INGEST_REFUSED, "m2 m1", "c=8", .shard = "three");
    SEND(INGEST_REPLACED, "m2 m1", "b=16", .shard = "two", .retry = true);
    assert_kernels(fixture, "m2", "a=48 b=16");
}

static void partial_build_carries(struct fixture *fixture, G_GNUC_UNUSED gconstpointer data)
{
    SEND(INGEST_REFUSED, "m0", .partial = true);
    SEND(INGEST_NEW, "m1", "a1=32 a2=32 b=32");
    SEND(INGEST_NEW, "m2 m1", "a1=40", .partial = true);
    assert_kernels(fixture, "m2", "a1=40 b=32*");
}

static void add(const char *name, void (*test)(struct fixture *, gconstpointer))
{
    g_test_add(name, struct fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/ancestry/stored parents stay until replaced", stored_parents_stay);
    add("/baseline/failed, incomplete and missing builds are skipped", baseline_skips_unusable);
    add("/baseline/a branch is judged from its merge base", branch_meets_merge_base);
    add("/ingest/a second upload repeats, joins or replaces", second_uploads);
    add("/carry/a file compiled again keeps only its new kernels", partial_build_carries);
    return g_test_run();
}
