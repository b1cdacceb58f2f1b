#include "daemon/request.h"

#include "daemon/route.h"
#include "daemon/scratch.h"
#include "lib/base/disk.h"
#include "lib/base/limits.h"

#include <netdb.h>
#include <unistd.h>

/* Room for a policy file and a list of ancestors, both escaped. */
#define JSON_BODY_BYTES (4 * LIMIT_POLICY_BYTES)
/* What all requests that hold no place in a work queue may have sent together. */
#define UNPLACED_BYTES_MAX (4 * (gssize)LIMIT_INPUT_BYTES)
#define LOGGED_PATH_BYTES 300

static char *describe(const struct request *request, const char *method)
{
    char peer[NI_MAXHOST] = "local";
    if (!request->listener->local) {
        const union MHD_ConnectionInfo *info =
            MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
        bool v6 = info->client_addr->sa_family == AF_INET6;
        getnameinfo(info->client_addr,
                    v6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), peer,
                    sizeof peer, NULL, 0, NI_NUMERICHOST);
    }
    /* Not the query: people put secrets there. */
    return g_strdup_printf("%s %.16s %.*s", peer, method, LOGGED_PATH_BYTES, request->path);
}

struct request *request_new(struct service *service, const struct listener *listener,
                            struct MHD_Connection *connection, const char *method, const char *path)
{
    struct request *request = g_new(struct request, 1);
    *request = (struct request){
        .service = service,
        .listener = listener,
        .connection = connection,
        .method = g_str_equal(method, "HEAD") ? "GET" : method,
        .path = g_strdup(path),
        .start_microseconds = g_get_monotonic_time(),
        .params = json_object(),
        .spool_fd = -1,
    };
    request->summary = describe(request, method);
    const char *meant = request_header(request, "X-HTTP-Method-Override");
    if (meant && g_str_equal(method, "POST")) {
        request->method = meant;
        request->json_body = g_string_new(NULL);
    }
    return request;
}

void request_release(struct request *request)
{
    g_clear_pointer(&request->work_queue, work_queue_leave);
    g_atomic_pointer_add(&request->service->unplaced_bytes, -request->unplaced_bytes);
    request->unplaced_bytes = 0;
    if (request->spool_fd >= 0)
        close(request->spool_fd);
    request->spool_fd = -1;
}

void request_free(struct request *request)
{
    request_release(request);
    if (request->json_body)
        g_string_free(request->json_body, true);
    g_clear_pointer(&request->response, MHD_destroy_response);
    g_clear_error(&request->error);
    json_decref(request->params);
    g_free(request->caller.project);
    g_free(request->caller.token_name);
    g_free(request->summary);
    g_free(request->path);
    g_free(request);
}

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

char *request_base_url(const struct request *request)
{
    const char *public_url = request->service->settings->public_url;
    const char *host = request_header(request, "Host");
    if (public_url || !host)
        return g_strdup(public_url ? public_url : request->listener->url);
    return g_strconcat(request->listener->tls ? "https://" : "http://", host, NULL);
}

json_t *request_decode(const char *escaped, GError **error)
{
    g_autofree char *text = g_uri_unescape_string(escaped, NULL);
    json_t *value = text ? json_string(text) : NULL;
    if (!value)
        fail(error, ERROR_INVALID, "'%.60s' in the URL is not percent-encoded UTF-8", escaped);
    return value;
}

static bool choose_format(struct request *request, const char *format, GError **error)
{
    bool has_table = request->route->operation->columns != NULL;
    request->wants_csv = has_table && g_str_equal(format, "csv");
    return request->wants_csv || g_str_equal(format, "json") ||
           fail(error, ERROR_INVALID, "format must be json%s here", has_table ? " or csv" : "");
}

static bool add_query_pair(struct request *request, const char *name, const char *escaped,
                           GError **error)
{
    const struct parameter *parameter = api_find_parameter(request->route->operation, name);
    g_autoptr(json_t) value = request_decode(escaped ? escaped : "", error);
    if (!value)
        return false;
    if (!parameter && g_str_equal(name, "format"))
        return choose_format(request, json_string_value(value), error);

    json_t *earlier = json_object_get(request->params, name);
    if (json_is_array(earlier))
        json_array_append(earlier, value);
    else if (earlier)
        return fail(error, ERROR_INVALID, "%s is given twice", name);
    else if (parameter && parameter->type == PARAMETER_LIST)
        json_object_set_new(request->params, name, json_pack("[O]", value));
    else
        json_object_set(request->params, name, value);
    return true;
}

struct query_reading {
    struct request *request;
    GError **error;
    bool valid;
};

static enum MHD_Result read_query_pair(void *data, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                       const char *key, const char *value)
{
    struct query_reading *reading = data;
    if (!*key)
        return MHD_YES;
    g_autoptr(json_t) name = request_decode(key, reading->error);
    reading->valid =
        name && add_query_pair(reading->request, json_string_value(name), value, reading->error);
    return reading->valid ? MHD_YES : MHD_NO;
}

bool request_read_query(struct request *request, GError **error)
{
    struct query_reading reading = {request, error, true};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, read_query_pair,
                              &reading);
    return reading.valid;
}

bool request_add_params(struct request *request, json_t *params, GError **error)
{
    return json_object_update_missing(request->params, params) == 0 ||
           fail(error, ERROR_INVALID, "the parameters in the body must be a JSON object");
}

static bool check_size(const struct request *request, uint64_t bytes, GError **error)
{
    if (request->route->operation->body >= BODY_FACTS)
        return bytes <= LIMIT_INPUT_BYTES ||
               fail(error, ERROR_TOO_LARGE, "the upload is over the limit of %d MB",
                    (int)(LIMIT_INPUT_BYTES >> 20));
    if (request->json_body)
        return bytes <= JSON_BODY_BYTES ||
               fail(error, ERROR_TOO_LARGE, "the body is over the limit of %d MB",
                    JSON_BODY_BYTES >> 20);
    return bytes == 0 || fail(error, ERROR_INVALID, "this route takes no body: use the query");
}

bool request_begin_body(struct request *request, GError **error)
{
    enum body body = request->route->operation->body;
    if (body == BODY_JSON && !request->json_body)
        request->json_body = g_string_new(NULL);
    const char *length = request_header(request, "Content-Length");
    if (length && !check_size(request, g_ascii_strtoull(length, NULL, 10), error))
        return false;
    if (body < BODY_FACTS)
        return true;

    /* input_read tells these apart by their first bytes. */
    static const char *const encodings[] = {"identity", "gzip", "x-gzip", "zstd", NULL};
    const char *encoding = request_header(request, "Content-Encoding");
    g_autofree char *lower = g_ascii_strdown(encoding ? encoding : "identity", -1);
    if (!g_strv_contains(encodings, lower))
        return fail(error, ERROR_INVALID, "Content-Encoding must be gzip or zstd, not %.20s",
                    encoding);
    request->spool_fd = scratch_open(request->service->settings->database, error);
    return request->spool_fd >= 0;
}

static bool count_unplaced(struct request *request, gssize length, GError **error)
{
    request->unplaced_bytes += length;
    return g_atomic_pointer_add(&request->service->unplaced_bytes, length) < UNPLACED_BYTES_MAX ||
           fail(error, ERROR_BUSY, "too many large logs are arriving; try again shortly");
}

bool request_add_body(struct request *request, const char *bytes, size_t length, GError **error)
{
    if (!check_size(request, request->received_bytes, error) ||
        (!request->work_queue && !count_unplaced(request, (gssize)length, error)))
        return false;
    if (request->spool_fd >= 0)
        return disk_write_all(request->spool_fd, bytes, length, "the upload on the server", error);
    g_string_append_len(request->json_body, bytes, (gssize)length);
    return true;
}

bool request_end_body(struct request *request, GError **error)
{
    if (request->spool_fd >= 0)
        lseek(request->spool_fd, 0, SEEK_SET);
    const GString *body = request->json_body;
    if (!body || body->len == 0)
        return true;
    json_error_t reason;
    g_autoptr(json_t) params = json_loadb(body->str, body->len, JSON_REJECT_DUPLICATES, &reason);
    if (!params)
        return fail(error, ERROR_INVALID, "the body is not JSON: %s", reason.text);
    return request_add_params(request, params, error);
}
