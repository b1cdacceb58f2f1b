#include "daemon/server.h"

#include "daemon/access.h"
#include "daemon/deadlines.h"
#include "daemon/log.h"
#include "daemon/metrics.h"
#include "daemon/reply.h"
#include "daemon/routes.h"
#include "lib/base/error.h"
#include "lib/base/limits.h"

#include <malloc.h>

#define LARGE_REQUEST_BYTES (1 << 20)
#define HEADER_SECONDS 30 /* also how long an unused connection stays open */
#define SILENCE_SECONDS 120u
#define REPLY_SECONDS 3600
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct server {
    struct service *service;
    const struct listener *listener;
    struct MHD_Daemon *daemon;
};

static int socket_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void await_headers(const struct service *service, struct MHD_Connection *connection)
{
    deadlines_set(service->deadlines, socket_of(connection),
                  MIN(HEADER_SECONDS, service->settings->upload_timeout_seconds));
}

static bool enter_work_queue(struct request *request, GError **error)
{
    struct work_queue *work_queue = request->service->work_queues[request->route->work_queue];
    if (work_queue && !work_queue_enter(work_queue, error))
        return false;
    request->work_queue = work_queue;
    return true;
}

/* Anyone who may read can send a log to be judged, so such a request takes its place only once it
 * has arrived: or a few slow senders would hold them all. */
static bool waits_for_its_body(const struct request *request)
{
    return request->route->work_queue == WORK_QUEUE_PREVIEW;
}

/* Everything that can be decided from the headers. */
static bool admit(struct request *request, GError **error)
{
    if (g_atomic_int_get(&request->service->stopping))
        return fail(error, ERROR_BUSY, "the server is stopping; try again shortly");
    return access_check_origin(request, error) && routes_match(request, error) &&
           access_identify(request, error) && request_read_query(request, error) &&
           access_check(request, error) &&
           (waits_for_its_body(request) || enter_work_queue(request, error)) &&
           request_begin_body(request, error);
}

static void handle(void *data)
{
    struct request *request = data;
    if (request_end_body(request, &request->error))
        request->route->handle(request, &request->error);
}

static enum MHD_Result answer(struct request *request)
{
    struct deadlines *deadlines = request->service->deadlines;
    int fd = socket_of(request->connection);
    deadlines_clear(deadlines, fd);
    if (!request->error && waits_for_its_body(request))
        enter_work_queue(request, &request->error);
    if (!request->error && request->work_queue)
        work_queue_run(request->work_queue, handle, request);
    else if (!request->error)
        handle(request);
    request_release(request);

    if (request->error)
        reply_problem(request, request->error);
    if (g_atomic_int_get(&request->service->stopping))
        reply_header(request, "Connection", "close");
    deadlines_set(deadlines, fd, REPLY_SECONDS);
    return MHD_queue_response(request->connection, request->status, request->response);
}

/* A reply before the body closes the connection, and a client that is still sending may never see
 * it. So a refused body is read and dropped, unless its sender waits for leave or it is huge. */
static bool can_refuse_at_once(const struct request *request)
{
    const char *length = request_header(request, "Content-Length");
    return request_header(request, "Expect") ||
           (length && g_ascii_strtoull(length, NULL, 10) > LIMIT_INPUT_BYTES);
}

static enum MHD_Result on_headers(struct request *request)
{
    struct service *service = request->service;
    g_atomic_int_inc(&service->requests_in_flight);
    deadlines_set(service->deadlines, socket_of(request->connection),
                  service->settings->upload_timeout_seconds);
    if (admit(request, &request->error))
        return MHD_YES;
    request_release(request);
    return can_refuse_at_once(request) ? answer(request) : MHD_YES;
}

static enum MHD_Result on_body(struct request *request, const char *bytes, size_t length)
{
    request->received_bytes += (int64_t)length;
    if (!request->error && !request_add_body(request, bytes, length, &request->error))
        request_release(request);
    return request->received_bytes <= 2 * LIMIT_INPUT_BYTES ? MHD_YES : MHD_NO;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *length, void **state)
{
    const struct server *server = data;
    if (!*state) {
        struct request *request = *state =
            request_new(server->service, server->listener, connection, method, path);
        request->is_http_1_0 = g_str_equal(version, MHD_HTTP_VERSION_1_0);
        return on_headers(request);
    }
    if (*length == 0)
        return answer(*state);
    size_t taken = *length;
    *length = 0;
    return on_body(*state, bytes, taken);
}

static void log_request(const struct request *request, double seconds, bool finished)
{
    /* Only the server's own faults are quoted: other messages may repeat what was sent. */
    bool is_fault = request->error && request->status >= MHD_HTTP_INTERNAL_SERVER_ERROR;
    if (request->service->settings->quiet && !is_fault)
        return;
    const char *token = request->caller.token_name;
    log_line("%s %u in=%" G_GINT64_FORMAT " out=%" G_GUINT64_FORMAT " ms=%.1f%s%s%s%s%s",
             request->summary, request->status, request->received_bytes, request->reply_bytes,
             seconds * 1000, token ? " token=" : "", token ? token : "",
             finished ? "" : " interrupted", is_fault ? " error: " : "",
             is_fault ? request->error->message : "");
}

static void on_completed(void *data, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode outcome)
{
    struct service *service = ((struct server *)data)->service;
    struct request *request = g_steal_pointer(state);
    if (!request)
        return;
    double seconds =
        (double)(g_get_monotonic_time() - request->start_microseconds) / G_USEC_PER_SEC;
    /* On a Unix socket, a client that hangs up right after the reply looks like a failure. */
    bool finished = outcome == MHD_REQUEST_TERMINATED_COMPLETED_OK ||
                    (request->listener->local && request->response);
    log_request(request, seconds, finished);
    metrics_count_request(service->metrics,
                          request->route ? request->route->operation->name : "none",
                          request->status, seconds, request->received_bytes);
    bool was_large = request->received_bytes + request->reply_bytes > LARGE_REQUEST_BYTES;
    request_free(request);
    /* Or every thread would keep the memory of the largest request that it ever served. */
    if (was_large)
        malloc_trim(0);
    await_headers(service, connection);
    g_atomic_int_add(&service->requests_in_flight, -1);
}

static void on_connection(void *data, struct MHD_Connection *connection, G_GNUC_UNUSED void **state,
                          enum MHD_ConnectionNotificationCode event)
{
    const struct service *service = ((struct server *)data)->service;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        await_headers(service, connection);
    else
        deadlines_clear(service->deadlines, socket_of(connection));
}

/* Decoding the whole URL would turn %2F into a separator and cut it at %00. */
static size_t leave_escaped(G_GNUC_UNUSED void *data,
                            G_GNUC_UNUSED struct MHD_Connection *connection, char *text)
{
    return strlen(text);
}

G_GNUC_PRINTF(2, 0)
static void on_library_message(void *data, const char *format, va_list arguments)
{
    struct server *server = data;
    if (g_atomic_pointer_get(&server->daemon) && server->service->settings->quiet)
        return;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    log_line("http: %s", message);
}

struct server *server_start(struct service *service, const struct listener *listener,
                            GError **error)
{
    const struct settings *settings = service->settings;
    g_autofree struct server *server = g_new(struct server, 1);
    *server = (struct server){service, listener};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd},
        {MHD_OPTION_CONNECTION_LIMIT, settings->max_connections},
        {MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_SECONDS},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1},
        {listener->tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, settings->tls_certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, settings->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END},
    };
    /* In a pool, a handler that waits would stall the other connections of its thread. */
    unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                     MHD_USE_POLL | MHD_USE_ITC | MHD_USE_ERROR_LOG |
                     (listener->tls ? MHD_USE_TLS : 0);
    struct MHD_Daemon *daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, server, MHD_OPTION_EXTERNAL_LOGGER, on_library_message,
        server, MHD_OPTION_NOTIFY_COMPLETED, on_completed, server, MHD_OPTION_NOTIFY_CONNECTION,
        on_connection, server, MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL, MHD_OPTION_ARRAY,
        options, MHD_OPTION_END);
    if (!daemon)
        return fail_null(error, ERROR_IO, "cannot serve %s%s", listener->url,
                         listener->tls ? ": --tls-cert and --tls-key must be a matching PEM "
                                         "certificate and unencrypted key"
                                       : "");
    g_atomic_pointer_set(&server->daemon, daemon);
    return g_steal_pointer(&server);
}

void server_quiesce(struct server *server)
{
    /* The socket must stay open until the threads end; this makes it refuse connections now. */
    MHD_quiesce_daemon(server->daemon);
    shutdown(server->listener->fd, SHUT_RDWR);
}

void server_stop(struct server *server)
{
    server_quiesce(server);
    MHD_stop_daemon(server->daemon);
    g_free(server);
}
