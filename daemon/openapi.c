/* The OpenAPI document: the files of openapi/ merged, with paths made from the route table. Their
 * x-results hold the schema of each operation's result. */
#include "daemon/handlers.h"
#include "daemon/reply.h"
#include "daemon/routes.h"
#include "lib/api/problem.h"
#include "lib/api/token.h"
#include "lib/base/embedded.h"

extern const struct embedded_file openapi_files[];

static json_t *parameter_schema(const struct parameter *parameter)
{
    switch (parameter->type) {
    case PARAMETER_NUMBER:
        return json_pack("{ss si si}", "type", "integer", "minimum", 0, "maximum", INT32_MAX);
    case PARAMETER_FLAG:
        return json_pack("{ss}", "type", "boolean");
    case PARAMETER_LIST:
        return json_pack("{ss s{ss}}", "type", "array", "items", "type", "string");
    case PARAMETER_LABEL:
        return json_pack("{ss si}", "type", "string", "minLength", 1);
    default:
        return json_pack("{ss}", "type", "string");
    }
}

static json_t *url_parameters(const struct operation *operation)
{
    json_t *list = json_array();
    for (const struct parameter *it = operation->parameters; it && it->name; it++) {
        bool in_path = path_has_parameter(operation, it->name);
        if (in_path || operation->body != BODY_JSON)
            json_array_append_new(list,
                                  json_pack("{ss ss ss sb so}", "name", it->name, "in",
                                            in_path ? "path" : "query", "description",
                                            it->description, "required", in_path || it->required,
                                            "schema", parameter_schema(it)));
    }
    if (operation->columns)
        json_array_append_new(list,
                              json_pack("{ss ss s{ss s[ss]}}", "name", "format", "in", "query",
                                        "schema", "type", "string", "enum", "json", "csv"));
    return list;
}

static json_t *json_body(const struct operation *operation)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct parameter *it = operation->parameters; it && it->name; it++) {
        if (path_has_parameter(operation, it->name))
            continue;
        json_t *schema = parameter_schema(it);
        json_put_text(schema, "description", it->description);
        json_put(properties, it->name, schema);
        if (it->required)
            json_array_append_new(required, json_string(it->name));
    }
    return json_pack("{s{s{s{ss so so}}}}", "content", "application/json", "schema", "type",
                     "object", "properties", properties, "required", required);
}

static json_t *responses(const struct route *route, const json_t *results)
{
    const struct operation *operation = route->operation;
    json_t *content = json_object();
    const char *type = route->content_type ? route->content_type : "application/json";
    g_autofree char *bare_type = g_strndup(type, strcspn(type, ";"));
    json_put(content, bare_type,
             json_pack("{sO*}", "schema", json_object_get(results, operation->name)));
    if (operation->columns)
        json_put(content, "text/csv", json_object());
    json_t *all = json_pack("{s{ss so} s{ss}}", "200", "description", "Done", "content", content,
                            "default", "$ref", "#/components/responses/Problem");
    if (route->work_queue == WORK_QUEUE_UPLOAD)
        json_put(all, "201", json_pack("{ss sO}", "description", "Stored", "content", content));
    return all;
}

static json_t *describe(const struct route *route, const json_t *results)
{
    const struct operation *operation = route->operation;
    json_t *entry =
        json_pack("{ss ss ss so so}", "operationId", operation->name, "summary", operation->summary,
                  "x-access", route->open ? "none" : access_name(operation->access), "parameters",
                  url_parameters(operation), "responses", responses(route, results));
    if (operation->body == BODY_JSON)
        json_put(entry, "requestBody", json_body(operation));
    if (operation->body == BODY_FACTS)
        json_put(entry, "requestBody", json_pack("{ss}", "$ref", "#/components/requestBodies/Log"));
    if (operation->body == BODY_FILE)
        json_put(entry, "requestBody",
                 json_pack("{sb s{s{}}}", "required", true, "content", "application/octet-stream"));
    return entry;
}

bool handle_openapi(struct request *request, G_GNUC_UNUSED GError **error)
{
    g_autoptr(json_t) document = json_object();
    for (const struct embedded_file *file = openapi_files; file->name; file++) {
        g_autoptr(json_t) part = json_loads(file->bytes, 0, NULL);
        json_object_update_recursive(document, part);
    }
    json_put_text(json_object_get(document, "info"), "version", PACKAGE_VERSION);
    g_autofree char *base_url = request_base_url(request);
    json_put(document, "servers", json_pack("[{so}]", "url", json_text(base_url)));
    json_t *schemas = json_object_get(json_object_get(document, "components"), "schemas");
    json_put(schemas, "ProblemCode", json_pack("{so}", "enum", problem_codes()));

    json_t *paths = json_object();
    const GArray *routes = request->service->routes;
    for (size_t i = 0; i < routes->len; i++) {
        const struct route *route = &g_array_index(routes, struct route, i);
        const char *path = route->operation->path;
        if (route->handle == handle_dashboard_file)
            continue;
        if (!json_object_get(paths, path))
            json_put(paths, path, json_object());
        g_autofree char *method = g_ascii_strdown(route->operation->method, -1);
        json_put(json_object_get(paths, path), method,
                 describe(route, json_object_get(document, "x-results")));
    }
    json_put(document, "paths", paths);
    json_object_del(document, "x-results");
    return reply_json(request, MHD_HTTP_OK, document);
}
