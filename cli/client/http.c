#include "cli/client/http.h"

#include "cli/client/libcurl.h"
#include "lib/api/lock.h"
#include "lib/api/problem.h"
#include "lib/base/system.h"

#include <errno.h>
#include <unistd.h>

#define CONNECT_SECONDS 10L
#define SILENCE_SECONDS 900L /* an upload may wait its turn behind large ones */
#define UNREACHABLE_PATIENCE_SECONDS 4
#define BUSY_PATIENCE_SECONDS 600
#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 10.0

typedef struct curl_slist curl_headers_t;

static void free_headers(curl_headers_t *headers)
{
    libcurl()->slist_free_all(headers);
}

static void free_handle(CURL *curl)
{
    libcurl()->easy_cleanup(curl);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_headers_t, free_headers)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, free_handle)

/* What a failed attempt says about another. */
struct retry {
    bool safe;
    curl_off_t after_seconds;
};

static bool is_local(const char *server)
{
    return g_str_has_prefix(server, LOCAL_URL_PREFIX);
}

/* Without any password in the URL. */
static char *server_label(const char *server)
{
    if (is_local(server))
        return g_strdup("the ptxtrackd that holds the database");
    g_autoptr(GUri) uri = g_uri_parse(server, G_URI_FLAGS_ENCODED, NULL);
    return uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO) : g_strdup(server);
}

/* The relocatable archive's libcurl names a file of the machine that built it. NULL if libcurl's
 * own choice will do. */
static const char *system_authorities(CURL *curl G_GNUC_UNUSED)
{
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
    const char *built_in = NULL;
    libcurl()->easy_getinfo(curl, CURLINFO_CAINFO, &built_in);
    for (size_t i = 0; built_in && access(built_in, R_OK) != 0 && i < G_N_ELEMENTS(usual); i++)
        if (access(usual[i], R_OK) == 0)
            return usual[i];
#endif
    return NULL;
}

static bool set_address(CURL *curl, const struct http_request *request, GError **error)
{
    const char *server = request->server;
    if (is_local(server)) {
        libcurl()->easy_setopt(curl, CURLOPT_ABSTRACT_UNIX_SOCKET,
                               server + strlen(LOCAL_URL_PREFIX));
        libcurl()->easy_setopt(curl, CURLOPT_NOPROXY, "*");
        server = "http://localhost";
    }
    const char *scheme = g_uri_peek_scheme(server);
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return fail(error, ERROR_INVALID, "the server's URL must start with http:// or https://");
    g_autoptr(GString) url = g_string_new(server);
    while (url->str[url->len - 1] == '/')
        g_string_truncate(url, url->len - 1);
    g_string_append(url, request->target);
    libcurl()->easy_setopt(curl, CURLOPT_URL, url->str);
    libcurl()->easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    const char *authorities = environment_get("PTXTRACK_CA_FILE");
    authorities = authorities ? authorities : system_authorities(curl);
    if (authorities)
        libcurl()->easy_setopt(curl, CURLOPT_CAINFO, authorities);
    return true;
}

static void add_header(curl_headers_t **headers, const char *name, const char *value)
{
    g_autofree char *line = g_strconcat(name, ": ", value, NULL);
    *headers = libcurl()->slist_append(*headers, line);
}

static bool add_token(curl_headers_t **headers, const char *token, GError **error)
{
    /* A secret pasted into a CI service often ends with a line break. */
    g_autofree char *trimmed = g_strstrip(g_strdup(token ? token : ""));
    if (!*trimmed)
        return true;
    for (const char *c = trimmed; *c; c++)
        if (!g_ascii_isgraph(*c))
            return fail(error, ERROR_INVALID, "PTXTRACK_TOKEN holds characters that no token has");
    g_autofree char *value = g_strconcat("Bearer ", trimmed, NULL);
    add_header(headers, "Authorization", value);
    return true;
}

static void set_body(CURL *curl, const struct http_request *request, curl_headers_t **headers)
{
    if (request->as_post)
        add_header(headers, "X-HTTP-Method-Override", request->method);
    else
        libcurl()->easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (!request->body)
        return;
    fseeko(request->body, 0, SEEK_END);
    libcurl()->easy_setopt(curl, CURLOPT_POST, 1L);
    libcurl()->easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)ftello(request->body));
    libcurl()->easy_setopt(curl, CURLOPT_READDATA, request->body);
    fseeko(request->body, 0, SEEK_SET);
    add_header(headers, "Content-Type", request->content_type);
}

static bool fail_reply_file(GError **error)
{
    return fail(error, ERROR_IO, "cannot save the server's answer: %s", g_strerror(errno));
}

static bool fail_transfer(CURLcode code, const char *reason, const char *label, GError **error)
{
    switch (code) {
    case CURLE_WRITE_ERROR:
        return fail_reply_file(error);
    case CURLE_URL_MALFORMAT:
        return fail(error, ERROR_INVALID, "%s is not a valid URL", label);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return fail(error, ERROR_IO,
                    "cannot trust %s: %s; PTXTRACK_CA_FILE names a private authority's certificate",
                    label, reason);
    default:
        return fail(error, ERROR_UNREACHABLE, "cannot reach %s: %s", label, reason);
    }
}

/* For an answer that is not ptxtrackd's own, as from a proxy. */
static bool fail_status(CURL *curl, long status, const char *label, GError **error)
{
    const char *location = NULL;
    libcurl()->easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
    if (location)
        return fail(error, ERROR_INVALID, "%s redirects to %s; give the server's final address",
                    label, location);
    if (status == 413)
        return fail(error, ERROR_TOO_LARGE,
                    "%s answered HTTP 413: raise the proxy's limit on request bodies", label);
    if (status == 429 || status == 502 || status == 503 || status == 504)
        return fail(error, status == 429 ? ERROR_BUSY : ERROR_UNREACHABLE,
                    "cannot reach %s: a proxy answered HTTP %ld", label, status);
    return fail(error, ERROR_IO, "%s answered HTTP %ld, and not as ptxtrackd does", label, status);
}

static bool attempt(const struct http_request *request, struct retry *retry, GError **error)
{
    g_autoptr(curl_headers_t) headers = NULL;
    char reason[CURL_ERROR_SIZE] = "";
    g_autoptr(CURL) curl = libcurl()->easy_init();
    if (!set_address(curl, request, error) || !add_token(&headers, request->token, error))
        return false;
    set_body(curl, request, &headers);
    rewind(request->reply);
    if (ftruncate(fileno(request->reply), 0) != 0)
        return fail_reply_file(error);
    libcurl()->easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    libcurl()->easy_setopt(curl, CURLOPT_USERAGENT, "ptxtrack/" PACKAGE_VERSION);
    libcurl()->easy_setopt(curl, CURLOPT_WRITEDATA, request->reply);
    libcurl()->easy_setopt(curl, CURLOPT_ERRORBUFFER, reason);
    libcurl()->easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    libcurl()->easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    libcurl()->easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_SECONDS);

    g_autofree char *label = server_label(request->server);
    CURLcode code = libcurl()->easy_perform(curl);
    retry->safe = request->repeatable || code == CURLE_COULDNT_CONNECT;
    if (code != CURLE_OK)
        return fail_transfer(code, *reason ? reason : libcurl()->easy_strerror(code), label, error);
    if (fflush(request->reply) != 0)
        return fail_reply_file(error);
    rewind(request->reply);

    long status = 0;
    libcurl()->easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2)
        return true;
    retry->safe |= status == 429 || status == 503;
    libcurl()->easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry->after_seconds);
    g_autoptr(json_t) problem = json_loadf(request->reply, 0, NULL);
    return !problem_to_error(problem, error) && fail_status(curl, status, label, error);
}

static double patience_seconds(const GError *failure)
{
    if (failure->code != ERROR_BUSY && failure->code != ERROR_UNREACHABLE)
        return 0;
    const char *setting = environment_get("PTXTRACK_RETRY_SECONDS");
    if (setting)
        return g_ascii_strtod(setting, NULL);
    return failure->code == ERROR_BUSY ? BUSY_PATIENCE_SECONDS : UNREACHABLE_PATIENCE_SECONDS;
}

bool http_send(const struct http_request *request, GError **error)
{
    if (!libcurl_load(error))
        return false;
    g_autoptr(GTimer) since_first_failure = NULL;
    double backoff = FIRST_PAUSE_SECONDS;
    while (true) {
        g_autoptr(GError) failure = NULL;
        struct retry retry = {0};
        if (attempt(request, &retry, &failure))
            return true;
        if (!since_first_failure)
            since_first_failure = g_timer_new();
        double left = patience_seconds(failure) - g_timer_elapsed(since_first_failure, NULL);
        if (!retry.safe || left <= 0) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        /* At random, so that jobs refused together do not come back together. */
        double pause = MAX(backoff, (double)retry.after_seconds) * g_random_double_range(1, 1.5);
        g_usleep((gulong)(MIN(pause, left) * G_USEC_PER_SEC));
        backoff = MIN(backoff * 2, LONGEST_PAUSE_SECONDS);
    }
}
