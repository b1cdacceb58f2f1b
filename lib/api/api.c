#include "lib/api/api.h"

#include "lib/api/parameters.h"
#include "lib/base/error.h"
#include "lib/history/kernel_table.h"
#include "lib/store/symbols.h"

#include <string.h>

struct api {
    struct store *store;
    struct api_options options;
    struct table_cache *tables;
};

struct api *api_open(const char *database_path, struct api_options options, GError **error)
{
    g_autoptr(api_t) api = g_new0(struct api, 1);
    api->options = options;
    api->tables = table_cache_new();
    api->store = store_open(database_path, options.create, error);
    return api->store && store_refresh_names(api->store, error) ? g_steal_pointer(&api) : NULL;
}

void api_close(struct api *api)
{
    if (!api)
        return;
    store_close(api->store);
    table_cache_free(api->tables);
    g_free(api);
}

struct store *api_store(struct api *api)
{
    return api->store;
}

struct table_cache *api_tables(struct api *api)
{
    return api->tables;
}

struct api_options api_get_options(const struct api *api)
{
    return api->options;
}

const struct operation *api_find(const char *name)
{
    for (const struct operation *const *each = api_operations(); *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    return NULL;
}

const struct parameter *api_find_parameter(const struct operation *operation, const char *name)
{
    for (const struct parameter *each = operation->parameters; each && each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

void api_add_row(const struct api_request *request, json_t *rows, json_t *row)
{
    if (request->sink)
        request->sink->take(row, request->sink->data);
    else
        json_array_append(rows, row);
    json_decref(row);
}

json_t *api_call(struct api *api, const struct operation *operation, const json_t *params,
                 struct facts *facts, GError **error)
{
    return api_stream(api, operation, params, facts, NULL, error);
}

json_t *api_stream(struct api *api, const struct operation *operation, const json_t *params,
                   struct facts *facts, const struct row_sink *sink, GError **error)
{
    g_autoptr(json_t) checked = parameters_check(operation, params, error);
    if (!checked)
        return NULL;
    struct api_request request = {.api = api, .params = checked, .facts = facts, .sink = sink};
    if (operation->transaction == TRANSACTION_NONE)
        return operation->run(&request, error);

    g_autoptr(session_t) session = operation->transaction == TRANSACTION_WRITE
                                       ? store_write(api->store)
                                       : store_read(api->store);
    request.session = session;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(json_t) result = operation->run(&request, &refusal);
    /* After the database fails the operation sees no rows, so its own answer means nothing. */
    if (!session_check(session, error))
        return NULL;
    if (!result) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    return session_commit(session, error) ? g_steal_pointer(&result) : NULL;
}

enum access api_required_access(const struct operation *operation, const json_t *params)
{
    const json_t *given = json_object_get(params, "replace");
    g_autoptr(json_t) replace =
        given ? parameter_convert(PARAMETER_FLAG, "replace", given, NULL) : NULL;
    return json_is_true(replace) ? ACCESS_ADMIN : operation->access;
}
