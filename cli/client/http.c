#include "cli/client/http.h"

#include "cli/client/libcurl.h"
#include "cli/retry.h"
#include "cli/vcs/ci_job.h"
#include "lib/api/lock.h"
#include "lib/api/problem.h"
#include "lib/base/authorities.h"
#include "lib/base/system.h"
#include "lib/base/url.h"

#include <errno.h>
#include <unistd.h>

#define CONNECT_SECONDS 10L
#define SILENCE_SECONDS 900L /* an upload may wait its turn behind large ones */
#define UNREACHABLE_PATIENCE_SECONDS 4
#define BUSY_PATIENCE_SECONDS 600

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
struct prospect {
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
    return url_without_secrets(server);
}

/* NULL if libcurl's own choice will do. */
static const char *system_authorities(CURL *curl G_GNUC_UNUSED)
{
    const char *built_in = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    libcurl()->easy_getinfo(curl, CURLINFO_CAINFO, &built_in);
#endif
    return authorities_in_place_of(built_in);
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
    if (strpbrk(server, "?#"))
        return fail(error, ERROR_INVALID,
                    "the server's URL cannot hold ? or #: a token goes in PTXTRACK_TOKEN");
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
    g_autofree char *destination = url_without_secrets(location);
    if (destination)
        return fail(error, ERROR_INVALID, "%s redirects to %s; give the server's final address",
                    label, destination);
    if (status == 401 || status == 403 || status == 407)
        return fail(error, ERROR_FORBIDDEN, "a proxy before %s refused the request with HTTP %ld",
                    label, status);
    if (status == 413)
        return fail(error, ERROR_TOO_LARGE,
                    "%s answered HTTP 413: raise the proxy's limit on request bodies", label);
    /* Besides 502 to 504, proxies say 500 for a server that is down, and Cloudflare 520 to 530. */
    if (status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505))
        return fail(error, status == 429 ? ERROR_BUSY : ERROR_UNREACHABLE,
                    "cannot reach %s: a proxy answered HTTP %ld", label, status);
    return fail(error, ERROR_IO, "%s answered HTTP %ld, and not as ptxtrackd does", label, status);
}

/* Cloudflare says 521 or 523 where it could not connect. */
static bool was_not_handled(long status)
{
    return status == 408 || status == 429 || status == 503 || status == 521 || status == 523;
}

/* A gateway may answer in JSON too, with codes of its own. */
static bool is_own_problem(const json_t *problem)
{
    g_autoptr(json_t) codes = problem_codes();
    for (size_t i = 0; i < json_array_size(codes); i++)
        if (json_equal(json_array_get(codes, i), json_object_get(problem, "code")))
            return true;
    return false;
}

static bool attempt(const struct http_request *request, struct prospect *prospect, GError **error)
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
    prospect->safe = request->repeatable || code == CURLE_COULDNT_CONNECT ||
                     code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY;
    if (code != CURLE_OK) {
        g_autofree char *cause = url_remove_secrets_from_text(
            *reason ? reason : libcurl()->easy_strerror(code), request->server);
        return fail_transfer(code, cause, label, error);
    }
    if (fflush(request->reply) != 0)
        return fail_reply_file(error);
    rewind(request->reply);

    long status = 0;
    libcurl()->easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2)
        return true;
    prospect->safe |= was_not_handled(status);
    libcurl()->easy_getinfo(curl, CURLINFO_RETRY_AFTER, &prospect->after_seconds);
    g_autoptr(json_t) problem = json_loadf(request->reply, 0, NULL);
    return !(is_own_problem(problem) && problem_to_error(problem, error)) &&
           fail_status(curl, status, label, error);
}

static double patience_seconds(const GError *failure)
{
    if (failure->code == ERROR_BUSY)
        return BUSY_PATIENCE_SECONDS;
    return ci_job_is_running() ? RETRY_OUTAGE_SECONDS : UNREACHABLE_PATIENCE_SECONDS;
}

bool http_send(const struct http_request *request, GError **error)
{
    if (!libcurl_load(error))
        return false;
    for (struct retry retry = {0};;) {
        g_autoptr(GError) failure = NULL;
        struct prospect prospect = {0};
        if (attempt(request, &prospect, &failure))
            return true;
        bool may_pass = failure->code == ERROR_BUSY || failure->code == ERROR_UNREACHABLE;
        if (!may_pass || !prospect.safe ||
            !retry_wait(&retry, failure, patience_seconds(failure),
                        (double)prospect.after_seconds)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}
