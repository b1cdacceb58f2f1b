#include "daemon/metrics.h"

#include "daemon/webhook.h"
#include "lib/base/system.h"
#include "lib/store/outbox.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#define STATUS_LIMIT 600

static const double bucket_seconds[] = {0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};

struct route_counts {
    const char *name;
    guint64 by_status[STATUS_LIMIT];
    guint64 within[G_N_ELEMENTS(bucket_seconds)];
    guint64 count;
    double seconds;
};

struct metrics {
    GMutex mutex;
    GArray *routes; /* struct route_counts */
    int64_t received_bytes;
    int64_t start_seconds;
};

struct metrics *metrics_new(void)
{
    struct metrics *metrics = g_new0(struct metrics, 1);
    g_mutex_init(&metrics->mutex);
    metrics->routes = g_array_new(false, true, sizeof(struct route_counts));
    metrics->start_seconds = time_now();
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    g_array_unref(metrics->routes);
    g_mutex_clear(&metrics->mutex);
    g_free(metrics);
}

static struct route_counts *counts_of(GArray *routes, const char *name)
{
    size_t i = 0;
    while (i < routes->len &&
           !g_str_equal(g_array_index(routes, struct route_counts, i).name, name))
        i++;
    if (i == routes->len)
        g_array_set_size(routes, i + 1);
    struct route_counts *counts = &g_array_index(routes, struct route_counts, i);
    counts->name = name;
    return counts;
}

void metrics_count_request(struct metrics *metrics, const char *route, unsigned status,
                           double seconds, int64_t received_bytes)
{
    g_assert(status < STATUS_LIMIT);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&metrics->mutex);
    struct route_counts *counts = counts_of(metrics->routes, route);
    counts->by_status[status]++;
    counts->count++;
    counts->seconds += seconds;
    for (size_t i = 0; i < G_N_ELEMENTS(bucket_seconds); i++)
        counts->within[i] += seconds <= bucket_seconds[i];
    metrics->received_bytes += received_bytes;
}

static void append_heading(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void append_single(GString *out, const char *name, double value, const char *help)
{
    append_heading(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
    g_string_append_printf(out, "%s %.15g\n", name, value);
}

static void append_statuses(GString *out, const GArray *routes)
{
    const char *name = "ptxtrack_http_requests_total";
    append_heading(out, name, "counter", "Requests by route and status; 0 if none was sent.");
    for (size_t i = 0; i < routes->len; i++) {
        const struct route_counts *counts = &g_array_index(routes, struct route_counts, i);
        for (unsigned status = 0; status < STATUS_LIMIT; status++)
            if (counts->by_status[status])
                g_string_append_printf(out, "%s{route=\"%s\",code=\"%u\"} %" G_GUINT64_FORMAT "\n",
                                       name, counts->name, status, counts->by_status[status]);
    }
}

static void append_durations(GString *out, const GArray *routes)
{
    const char *name = "ptxtrack_http_request_duration_seconds";
    append_heading(out, name, "histogram", "Time from a request's headers to its reply's end.");
    for (size_t i = 0; i < routes->len; i++) {
        const struct route_counts *counts = &g_array_index(routes, struct route_counts, i);
        const char *route = counts->name;
        for (size_t b = 0; b < G_N_ELEMENTS(bucket_seconds); b++)
            g_string_append_printf(out, "%s_bucket{route=\"%s\",le=\"%g\"} %" G_GUINT64_FORMAT "\n",
                                   name, route, bucket_seconds[b], counts->within[b]);
        g_string_append_printf(out, "%s_bucket{route=\"%s\",le=\"+Inf\"} %" G_GUINT64_FORMAT "\n",
                               name, route, counts->count);
        g_string_append_printf(out, "%s_sum{route=\"%s\"} %f\n", name, route, counts->seconds);
        g_string_append_printf(out, "%s_count{route=\"%s\"} %" G_GUINT64_FORMAT "\n", name, route,
                               counts->count);
    }
}

static void append_requests(GString *out, const struct service *service)
{
    struct metrics *metrics = service->metrics;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&metrics->mutex);
    append_statuses(out, metrics->routes);
    append_durations(out, metrics->routes);
    append_single(out, "ptxtrack_http_received_bytes_total", (double)metrics->received_bytes,
                  "Bytes of request bodies.");
    const char *name = "ptxtrack_queue_length";
    append_heading(out, name, "gauge", "Requests arriving, waiting or running.");
    for (int kind = WORK_QUEUE_QUERY; kind < WORK_QUEUE_COUNT; kind++)
        g_string_append_printf(out, "%s{queue=\"%s\"} %d\n", name,
                               work_queue_name(service->work_queues[kind]),
                               work_queue_occupied(service->work_queues[kind]));
}

static double file_bytes(const char *path, const char *suffix)
{
    g_autofree char *whole = g_strconcat(path, suffix, NULL);
    struct stat file;
    return stat(whole, &file) == 0 ? (double)file.st_size : 0;
}

/* Not getrusage, whose peak may be that of the program which started this one. */
static void append_memory(GString *out)
{
    static const char *const gauges[][3] = {
        {"VmRSS:", "process_resident_memory_bytes", "Resident memory."},
        {"VmHWM:", "ptxtrack_peak_memory_bytes", "The most resident memory since the start."},
    };
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    for (size_t i = 0; status && i < G_N_ELEMENTS(gauges); i++) {
        const char *field = strstr(status, gauges[i][0]);
        if (field)
            append_single(out, gauges[i][1],
                          g_ascii_strtod(field + strlen(gauges[i][0]), NULL) * 1024, gauges[i][2]);
    }
}

static void append_resources(GString *out, const struct service *service)
{
    const char *database = service->settings->database;
    append_single(out, "ptxtrack_database_bytes",
                  file_bytes(database, "") + file_bytes(database, "-wal"),
                  "Size of the database and its write-ahead log.");
    struct statvfs disk;
    if (statvfs(database, &disk) == 0)
        append_single(out, "ptxtrack_disk_free_bytes",
                      (double)disk.f_bavail * (double)disk.f_frsize,
                      "Room on the database's file system.");
    append_memory(out);
    append_single(out, "process_start_time_seconds", (double)service->metrics->start_seconds,
                  "When the daemon started, in Unix time.");
}

GString *metrics_render(const struct service *service, GError **error)
{
    int64_t pending;
    if (!outbox_count(api_store(service->api), &pending, error))
        return NULL;
    GString *out = g_string_new(NULL);
    append_heading(out, "ptxtrack_build_info", "gauge", "The daemon's version.");
    g_string_append(out, "ptxtrack_build_info{version=\"" PACKAGE_VERSION "\"} 1\n");
    append_requests(out, service);
    append_resources(out, service);
    append_single(out, "ptxtrack_webhook_pending", (double)pending, "Events not yet delivered.");
    if (service->webhook)
        append_single(out, "ptxtrack_webhook_failures_total", webhook_failures(service->webhook),
                      "Attempts at delivery that failed.");
    return out;
}
