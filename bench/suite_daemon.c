/* The daemon on a long history, idle and under load. */
#include "bench/server.h"
#include "bench/suites.h"

#define READS_PER_PHASE 2000
#define LOGS_UPLOADED_IN_TURN 16

static const struct page {
    const char *name;
    const char *path;
} pages[] = {
    {"overview", "overview"},
    {"check", "check"},
    {"build page", "kernels?sort=registers&limit=100"},
    {"search", "kernels?search=rms_norm_1&limit=100"},
};

#define PAGE_COUNT G_N_ELEMENTS(pages)

struct timings {
    struct samples ingest;
    struct samples first[PAGE_COUNT]; /* from a daemon that has just started */
    struct samples again[PAGE_COUNT];
};

static void measure_round(const struct bench *bench, struct history *history,
                          struct timings *timings)
{
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        struct server server = server_start(bench, history->database);
        g_autoptr(client_t) client = client_new(&server);
        samples_add(&timings->first[page], client_get(client, pages[page].path));
        const char *log = bench_path(bench, "next.log");
        g_autofree char *query = history_next_upload(history, log);
        samples_add(&timings->ingest, client_post_file(client, query, log));
        for (int repeat = 0; repeat < 5; repeat++)
            samples_add(&timings->again[page], client_get(client, pages[page].path));
        server_stop(&server);
    }
}

/* The generated builds skipped the parser, which adds a record for each module. */
static void settle(const struct bench *bench, struct history *history)
{
    struct server server = server_start(bench, history->database);
    g_autoptr(client_t) client = client_new(&server);
    for (int count = 0; count < 2; count++) {
        g_autofree char *query = history_next_upload(history, bench_path(bench, "next.log"));
        client_post_file(client, query, bench_path(bench, "next.log"));
    }
    server_stop(&server);
}

void bench_growth(const struct bench *bench, struct history *shorter, struct history *longer)
{
    static struct timings few, many;
    g_autofree char *baseline = g_strdup_printf("at %d builds", shorter->builds);
    report_heading("The daemon at %d builds", longer->builds);
    settle(bench, shorter);
    settle(bench, longer);
    for (int round = 0; round < bench->rounds; round++) {
        measure_round(bench, shorter, &few);
        measure_round(bench, longer, &many);
    }
    report_ratio("ingest", samples_median(&many.ingest), baseline, samples_median(&few.ingest),
                 "ms", 1.5);
    for (size_t page = 0; page < PAGE_COUNT; page++) {
        g_autofree char *first = g_strconcat(pages[page].name, ", just after start-up", NULL);
        report_ratio(pages[page].name, samples_median(&many.again[page]), baseline,
                     samples_median(&few.again[page]), "ms", 1.5);
        report_ratio(first, samples_median(&many.first[page]), baseline,
                     samples_median(&few.first[page]), "ms", 1.5);
    }
}

struct uploader {
    const struct bench *bench;
    const struct server *server;
    struct history *history;
    int uploads;
    gint stop;
};

/* Goes back and forth through the prepared logs, so that each build differs from its parent as
 * usual and no time goes into writing logs. */
static void *upload_continuously(void *data)
{
    struct uploader *uploader = data;
    struct history *history = uploader->history;
    g_autoptr(client_t) client = client_new(uploader->server);
    while (!g_atomic_int_get(&uploader->stop)) {
        int turn = uploader->uploads++ % (2 * LOGS_UPLOADED_IN_TURN - 2);
        int log = turn < LOGS_UPLOADED_IN_TURN ? turn : 2 * LOGS_UPLOADED_IN_TURN - 2 - turn;
        g_autofree char *query = history_next_upload(history, NULL);
        client_post_file(client, query, bench_path(uploader->bench, "turn-%d.log", log));
    }
    return NULL;
}

static void read_pages(struct client *client, struct samples samples[PAGE_COUNT])
{
    for (size_t i = 0; i < READS_PER_PHASE; i++)
        samples_add(&samples[i % PAGE_COUNT], client_get(client, pages[i % PAGE_COUNT].path));
}

void bench_contention(const struct bench *bench, struct history *history)
{
    static struct samples idle[PAGE_COUNT], busy[PAGE_COUNT];
    for (int log = 0; log < LOGS_UPLOADED_IN_TURN; log++) {
        world_advance(history->world);
        world_write_log(history->world, bench_path(bench, "turn-%d.log", log), 0);
    }
    struct server server = server_start(bench, history->database);
    g_autoptr(client_t) client = client_new(&server);
    client_get(client, "overview");
    read_pages(client, idle);
    struct uploader uploader = {bench, &server, history};
    double start = now_ms();
    GThread *thread = g_thread_new("uploader", upload_continuously, &uploader);
    read_pages(client, busy);
    g_atomic_int_set(&uploader.stop, true);
    g_thread_join(thread);

    report_heading("The 99th percentile of reads while %.1f builds arrive a second",
                   uploader.uploads * 1000 / (now_ms() - start));
    for (size_t page = 0; page < PAGE_COUNT; page++)
        report_ratio(pages[page].name, samples_quantile(&busy[page], 0.99), "idle",
                     samples_quantile(&idle[page], 0.99), "ms", 3);
    report_value("daemon's peak memory", server_stop(&server), "MB", 0);
}

/* The work that does grow with history. */
void bench_rederiving(const struct bench *bench, struct history *history)
{
    const char *log = bench_path(bench, "next.log");
    struct server server = server_start(bench, history->database);
    g_autoptr(client_t) client = client_new(&server);
    report_heading("What reads the whole history, measured once");
    report_value("the list of regressions, with its counts",
                 client_get(client, "regressions?limit=50"), "ms", 0);
    g_autofree char *parent = history_next_upload(history, NULL);
    g_autofree char *child = history_next_upload(history, log);
    client_post_file(client, child, log);
    report_value("an upload that arrives after its child", client_post_file(client, parent, log),
                 "ms", 0);
    g_autofree char *next = history_next_upload(history, log);
    g_autofree char *with_policy = g_strconcat(next, "&policy=block_size%3D256", NULL);
    client_post_file(client, with_policy, log);
    report_value("the first overview after a policy change", client_get(client, "overview"), "ms",
                 2000);
    report_value("then, until all regressions are derived",
                 client_get(client, "regressions?limit=1"), "ms", 0);
    server_stop(&server);
}
