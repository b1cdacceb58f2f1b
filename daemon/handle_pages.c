/* What browsers and feed readers fetch. */
#include "daemon/handlers.h"
#include "daemon/reply.h"
#include "daemon/routes.h"
#include "lib/base/embedded.h"
#include "lib/base/error.h"
#include "lib/report/badge.h"
#include "lib/report/feed.h"

extern const struct embedded_file web_files[];

static const char *content_type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return "text/plain; charset=utf-8";
}

bool handle_dashboard_file(struct request *request, GError **error)
{
    const char *name = json_get_text(request->params, "file");
    for (const struct embedded_file *file = web_files; file->name; file++)
        if (g_str_equal(file->name, *name ? name : "index.html"))
            return reply_constant(request, content_type_of(file->name), file->bytes, file->length);
    return fail(error, ERROR_NOT_FOUND, "there is no page %.200s", request->path);
}

/* Only the route's own parameters: caches and feed readers add others to a URL. */
static json_t *view_params(const struct request *request)
{
    json_t *params = json_object();
    for (const struct parameter *it = request->route->operation->parameters; it->name; it++)
        if (json_object_get(request->params, it->name))
            json_object_set(params, it->name, json_object_get(request->params, it->name));
    return params;
}

bool handle_badge(struct request *request, GError **error)
{
    g_autoptr(json_t) params = view_params(request);
    g_autoptr(json_t) overview =
        api_call(request->service->api, api_find("overview"), params, NULL, error);
    if (!overview)
        return false;
    reply_text(request, request->route->content_type, badge_render(overview));
    reply_header(request, "Cross-Origin-Resource-Policy", "cross-origin");
    return true;
}

bool handle_feed(struct request *request, GError **error)
{
    g_autoptr(json_t) params = view_params(request);
    json_put_int(params, "limit", FEED_ENTRIES_MAX);
    json_put_bool(params, "all_variants", true);
    g_autoptr(json_t) result =
        api_call(request->service->api, api_find("regressions"), params, NULL, error);
    if (!result)
        return false;
    g_autofree char *base_url = request_base_url(request);
    return reply_text(request, request->route->content_type,
                      feed_render(json_object_get(result, "regressions"), base_url, params));
}
