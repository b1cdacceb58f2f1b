#include "daemon/access.h"

#include "daemon/peer.h"
#include "daemon/routes.h"
#include "lib/api/token.h"
#include "lib/base/error.h"

#define PROJECT_LIST_PATH "/api/v1/projects"

static GUri *parse_url(const char *url)
{
    return url ? g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL) : NULL;
}

static bool same_host(GUri *left, GUri *right)
{
    return left && right && g_uri_get_host(left) && g_uri_get_host(right) &&
           g_ascii_strcasecmp(g_uri_get_host(left), g_uri_get_host(right)) == 0;
}

static bool same_origin(GUri *left, GUri *right)
{
    return same_host(left, right) && g_uri_get_port(left) == g_uri_get_port(right) &&
           g_str_equal(g_uri_get_scheme(left), g_uri_get_scheme(right));
}

/* Another site can point a name of its own at this server, and so become its "own origin". Only an
 * exposed daemon that was not told its name has to believe any. */
static bool is_own_host(const struct request *request, GUri *addressed, GUri *public_url)
{
    if (!request->listener->loopback && !public_url)
        return true;
    if (!addressed || g_uri_get_userinfo(addressed))
        return false;
    const char *host = g_uri_get_host(addressed);
    return host_is_loopback(host) || same_host(addressed, public_url) ||
           (!request->listener->loopback && g_hostname_is_ip_address(host));
}

bool access_check_origin(const struct request *request, GError **error)
{
    const char *host = request_header(request, "Host");
    const char *scheme = request->listener->tls ? "https://" : "http://";
    g_autofree char *own_url = host ? g_strconcat(scheme, host, NULL) : NULL;
    g_autoptr(GUri) addressed = parse_url(own_url);
    g_autoptr(GUri) public_url = parse_url(request->service->settings->public_url);
    if (host && !is_own_host(request, addressed, public_url))
        return fail(error, ERROR_FORBIDDEN,
                    "this server does not answer to Host %.100s; --public-url gives it a name",
                    host);

    const char *origin = request_header(request, "Origin");
    g_autoptr(GUri) page = parse_url(origin);
    if (origin && !same_origin(page, addressed) && !same_origin(page, public_url))
        return fail(error, ERROR_FORBIDDEN,
                    "pages from Origin %.100s may not use this server; behind a proxy, start it "
                    "with --public-url",
                    origin);
    return true;
}

bool access_trusts_own_user(const struct settings *settings, const struct listener *listener)
{
    return listener->loopback && !settings->public_url && !settings->always_needs_token;
}

/* A proxy that runs as the daemon's user, and that the daemon was not told of, usually gives itself
 * away. nginx adds no header unless told to, but asks in HTTP/1.0 for the connection to close. */
static bool came_through_proxy(const struct request *request)
{
    static const char *const proxy_headers[] = {"Forwarded",        "X-Forwarded-For",
                                                "X-Forwarded-Host", "X-Forwarded-Proto",
                                                "X-Real-IP",        "Via"};
    for (size_t i = 0; i < G_N_ELEMENTS(proxy_headers); i++)
        if (request_header(request, proxy_headers[i]))
            return true;
    return request->is_http_1_0 && g_strcmp0(request_header(request, "Connection"), "close") == 0;
}

/* Only the daemon's own user can have sent it, and meant to. */
static bool is_trusted(const struct request *request)
{
    if (!access_trusts_own_user(request->service->settings, request->listener) ||
        came_through_proxy(request))
        return false;
    /* An image or a link on another site sends no Origin. */
    const char *site = request_header(request, "Sec-Fetch-Site");
    return (!site || g_str_equal(site, "same-origin") || g_str_equal(site, "none")) &&
           peer_is_own_user(
               MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                   ->connect_fd);
}

/* A bearer token, or for feed readers the password of Basic authentication. Other credentials are
 * taken to be a proxy's. */
static char *presented_token(const struct request *request)
{
    const char *header = request_header(request, "Authorization");
    if (header && g_ascii_strncasecmp(header, "Bearer ", strlen("Bearer ")) == 0)
        return g_strstrip(g_strdup(header + strlen("Bearer ")));
    char *password = NULL;
    MHD_free(MHD_basic_auth_get_username_password(request->connection, &password));
    char *token = password && g_str_has_prefix(password, TOKEN_PREFIX) ? g_strdup(password) : NULL;
    MHD_free(password);
    return token;
}

static bool identify_local(struct request *request, const char *token, GError **error)
{
    /* Comparing digests takes no longer for a better guess. */
    g_autofree char *presented = token_digest(token ? token : "");
    g_autofree char *expected = token_digest(request->service->local_token);
    if (!g_str_equal(presented, expected))
        return fail(error, ERROR_UNAUTHORIZED, "this socket takes only the lock file's token");
    request->caller = (struct caller){true, ACCESS_ADMIN};
    return true;
}

bool access_identify(struct request *request, GError **error)
{
    g_autofree char *token = presented_token(request);
    if (request->listener->local)
        return identify_local(request, token, error);
    if (!token) {
        bool trusted = is_trusted(request);
        request->caller.allowed = trusted || request->service->settings->public_read;
        request->caller.access = trusted ? ACCESS_ADMIN : ACCESS_READ;
        return true;
    }
    g_autoptr(json_t) found = token_identify(request->service->api, token, error);
    if (!found)
        return false;
    struct caller *caller = &request->caller;
    caller->allowed = access_from_name(json_get_text(found, "access"), &caller->access);
    caller->project = g_strdup(json_get_text(found, "project"));
    caller->token_name = g_strdup(json_get_text(found, "name"));
    return true;
}

static bool check_scope(const struct request *request, GError **error)
{
    const char *own = request->caller.project;
    const struct operation *operation = request->route->operation;
    if (!own || operation->stateless || g_str_equal(operation->path, PROJECT_LIST_PATH))
        return true;
    bool inside = path_has_parameter(operation, "project") &&
                  g_strcmp0(json_get_text(request->params, "project"), own) == 0;
    return inside || fail(error, ERROR_FORBIDDEN, "this token is only for project %s", own);
}

bool access_check(const struct request *request, GError **error)
{
    if (request->route->open)
        return true;
    const struct caller *caller = &request->caller;
    enum access needed = api_required_access(request->route->operation, request->params);
    if (caller->allowed && caller->access >= needed)
        return check_scope(request, error);
    if (caller->token_name)
        return fail(error, ERROR_FORBIDDEN, "this needs %s access, and token %s has %s access",
                    access_name(needed), caller->token_name, access_name(caller->access));
    return fail(error, ERROR_UNAUTHORIZED,
                "this needs a token with %s access: set PTXTRACK_TOKEN, or send 'Authorization: "
                "Bearer TOKEN'; 'ptxtrack token create' on the server makes one%s",
                access_name(needed),
                needed == ACCESS_READ ? ", and 'ptxtrackd --public-read' lets anyone read" : "");
}
