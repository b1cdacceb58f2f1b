#include "daemon/reply.h"

#include "daemon/routes.h"
#include "lib/api/problem.h"

#include <unistd.h>

#define RETRY_AFTER_SECONDS "1"

static const char *const standard_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

void reply_header(struct request *request, const char *name, const char *value)
{
    g_autofree char *earlier = g_strdup(MHD_get_response_header(request->response, name));
    if (earlier)
        MHD_del_response_header(request->response, name, earlier);
    MHD_add_response_header(request->response, name, value);
}

void reply_as_download(struct request *request, const char *name, const char *extension)
{
    g_autofree char *value =
        g_strdup_printf("attachment; filename=\"ptxtrack-%s.%s\"", name, extension);
    reply_header(request, "Content-Disposition", value);
}

static bool reply(struct request *request, const char *content_type, struct MHD_Response *response,
                  uint64_t length)
{
    if (!response)
        g_error("out of memory");
    request->response = response;
    request->status = MHD_HTTP_OK;
    request->reply_bytes = length;
    MHD_add_response_header(response, "Content-Type", content_type);
    for (size_t i = 0; i < G_N_ELEMENTS(standard_headers); i++)
        MHD_add_response_header(response, standard_headers[i][0], standard_headers[i][1]);
    return true;
}

bool reply_text(struct request *request, const char *content_type, GString *text)
{
    size_t length = text->len;
    char *bytes = g_string_free(text, false);
    return reply(request, content_type,
                 MHD_create_response_from_buffer_with_free_callback(length, bytes, g_free), length);
}

bool reply_json(struct request *request, unsigned status, const json_t *document)
{
    GString *text = g_string_new(NULL);
    json_append(text, document);
    reply_text(request, "application/json", g_string_append_c(text, '\n'));
    request->status = status;
    return true;
}

bool reply_constant(struct request *request, const char *content_type, const char *bytes,
                    size_t length)
{
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, length);
    g_autofree char *tag = g_strdup_printf("\"%.32s\"", digest);
    reply(request, content_type,
          MHD_create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_PERSISTENT), length);
    reply_header(request, "ETag", tag);
    reply_header(request, "Cache-Control", "no-cache");
    const char *known = request_header(request, "If-None-Match");
    if (known && strstr(known, tag)) {
        request->status = MHD_HTTP_NOT_MODIFIED;
        request->reply_bytes = 0;
    }
    return true;
}

bool reply_file(struct request *request, const char *content_type, int fd)
{
    uint64_t length = lseek(fd, 0, SEEK_END);
    return reply(request, content_type, MHD_create_response_from_fd64(length, fd), length);
}

/* A feed reader sends a password only when it is asked for one. Elsewhere that would make a browser
 * open its own dialog over the dashboard. */
static const char *challenge_for(const struct route *route)
{
    return route && route->asks_for_password ? "Basic realm=\"ptxtrack\", Bearer realm=\"ptxtrack\""
                                             : "Bearer realm=\"ptxtrack\"";
}

bool reply_problem(struct request *request, const GError *error)
{
    g_autoptr(json_t) problem = problem_from_error(error);
    /* A path that only other methods have. */
    g_autofree char *allowed = NULL;
    if (!request->route && g_error_matches(error, PTX_ERROR, ERROR_INVALID))
        allowed = routes_methods(request);
    if (allowed) {
        json_put_int(problem, "status", MHD_HTTP_METHOD_NOT_ALLOWED);
        json_put_text(problem, "title", "Method Not Allowed");
    }

    reply_json(request, json_get_int(problem, "status", 0), problem);
    reply_header(request, "Content-Type", "application/problem+json");
    if (allowed)
        reply_header(request, "Allow", allowed);
    if (request->status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", challenge_for(request->route));
    if (request->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, "Retry-After", RETRY_AFTER_SECONDS);
    return true;
}
