#include "daemon/routes.h"

#include "daemon/handlers.h"
#include "lib/base/error.h"

static const struct parameter view_parameters[] = {
    {"project", PARAMETER_LABEL, "The project", true},
    {"branch", PARAMETER_LABEL, "The branch; by default the project's main one"},
    {"variant", PARAMETER_LABEL, "The build configuration"},
    {"arch", PARAMETER_LABEL, "Only kernels of this architecture"},
    {0},
};

#define GET(...) (&(const struct operation){.method = "GET", __VA_ARGS__})

static const struct route http_routes[] = {
    {GET(.name = "badge", .path = "/api/v1/projects/{project}/badge.svg",
         .summary = "A badge with the number of open regressions", .parameters = view_parameters),
     handle_badge, WORK_QUEUE_QUERY, .content_type = "image/svg+xml"},
    {GET(.name = "feed", .path = "/api/v1/projects/{project}/regressions.atom",
         .summary = "An Atom feed of regressions", .parameters = view_parameters),
     handle_feed, WORK_QUEUE_QUERY, .content_type = "application/atom+xml",
     .asks_for_password = true},
    {GET(.name = "backup", .path = "/api/v1/backup", .summary = "A copy of the database",
         .access = ACCESS_ADMIN),
     handle_backup, WORK_QUEUE_MAINTENANCE, .content_type = "application/vnd.sqlite3"},
    {GET(.name = "export", .path = "/api/v1/export", .summary = "Everything stored, as JSON Lines",
         .access = ACCESS_ADMIN),
     handle_export, WORK_QUEUE_MAINTENANCE, .content_type = "application/jsonl"},
    {GET(.name = "metrics", .path = "/metrics", .summary = "Metrics for Prometheus"),
     handle_metrics, .content_type = "text/plain; version=0.0.4; charset=utf-8"},
    {GET(.name = "session", .path = "/api/v1/session", .summary = "What the caller may do"),
     handle_session, .open = true},
    {GET(.name = "openapi", .path = "/api/v1/openapi.json", .summary = "This document"),
     handle_openapi, .open = true},
    {GET(.name = "health", .path = "/healthz", .summary = "Whether the database can be read"),
     handle_health, .open = true},
    {GET(.name = "dashboard", .path = "/{file}", .summary = "The dashboard's files"),
     handle_dashboard_file, .open = true},
};

static enum work_queue_kind choose_work_queue(const struct operation *operation)
{
    if (operation->body != BODY_NONE && operation->access == ACCESS_READ)
        return WORK_QUEUE_PREVIEW;
    if (operation->body >= BODY_FACTS)
        return WORK_QUEUE_UPLOAD;
    bool is_long = operation->access == ACCESS_ADMIN && !strstr(operation->path, "/tokens");
    return is_long ? WORK_QUEUE_MAINTENANCE : WORK_QUEUE_QUERY;
}

GArray *routes_new(void)
{
    GArray *routes = g_array_new(false, false, sizeof(struct route));
    for (const struct operation *const *operation = api_operations(); *operation; operation++) {
        struct route route = {*operation, handle_operation, choose_work_queue(*operation)};
        g_array_append_val(routes, route);
    }
    return g_array_append_vals(routes, http_routes, G_N_ELEMENTS(http_routes));
}

bool path_has_parameter(const struct operation *operation, const char *name)
{
    g_autofree char *segment = g_strconcat("{", name, "}", NULL);
    return strstr(operation->path, segment) != NULL;
}

static bool path_fits(const char *pattern, const char *path)
{
    while (*pattern) {
        if (*pattern == '{') {
            pattern = strchrnul(pattern, '/');
            path = strchrnul(path, '/');
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path;
}

/* Splits before decoding, so that a name may hold a slash. */
static bool read_path_parameters(struct request *request, GError **error)
{
    g_auto(GStrv) patterns = g_strsplit(request->route->operation->path, "/", -1);
    g_auto(GStrv) segments = g_strsplit(request->path, "/", -1);
    for (size_t i = 0; patterns[i]; i++) {
        if (*patterns[i] != '{')
            continue;
        json_t *value = request_decode(segments[i], error);
        if (!value)
            return false;
        g_autofree char *name = g_strndup(patterns[i] + 1, strlen(patterns[i]) - 2);
        json_put(request->params, name, value);
    }
    return true;
}

bool routes_match(struct request *request, GError **error)
{
    const GArray *routes = request->service->routes;
    for (size_t i = 0; i < routes->len; i++) {
        const struct route *route = &g_array_index(routes, struct route, i);
        if (g_str_equal(route->operation->method, request->method) &&
            path_fits(route->operation->path, request->path)) {
            request->route = route;
            return read_path_parameters(request, error);
        }
    }
    g_autofree char *methods = routes_methods(request);
    if (methods)
        return fail(error, ERROR_INVALID, "%.200s takes only %s", request->path, methods);
    return fail(error, ERROR_NOT_FOUND, "there is no route %.200s; see /api/v1/openapi.json",
                request->path);
}

char *routes_methods(const struct request *request)
{
    g_autoptr(GString) methods = g_string_new(NULL);
    const GArray *routes = request->service->routes;
    for (size_t i = 0; i < routes->len; i++) {
        const struct operation *operation = g_array_index(routes, struct route, i).operation;
        if (path_fits(operation->path, request->path) && !strstr(methods->str, operation->method))
            g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", operation->method);
    }
    return methods->len ? g_strdup(methods->str) : NULL;
}
