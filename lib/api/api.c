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

static void append_row(const json_t *row, void *rows)
{
    json_array_append(rows, (json_t *)row);
}

struct row_sink api_begin_rows(const struct api_request *request, json_t *head)
{
    if (request->sink) {
        request->sink->begin(head, request->sink->data);
        return *request->sink;
    }
    json_t *rows = json_array();
    json_put(head, request->operation->rows, rows);
    return (struct row_sink){append_row, rows};
}

void row_sink_feed(const struct row_sink *sink, json_t *result, const char *rows_key)
{
    g_autoptr(json_t) rows = json_incref(json_object_get(result, rows_key));
    json_object_del(result, rows_key);
    sink->begin(result, sink->data);
    for (size_t i = 0; i < json_array_size(rows); i++)
        sink->take(json_array_get(rows, i), sink->data);
}

json_t *api_call(struct api *api, const struct operation *operation, const json_t *params,
                 struct facts *facts, GError **error)
{
    struct api_request request = {.api = api, .params = params, .facts = facts, .file = -1};
    return api_stream(operation, request, error);
}

static json_t *run_in_transaction(struct api_request request, GError **error)
{
    struct store *store = request.api->store;
    g_autoptr(session_t) session = request.operation->transaction == TRANSACTION_WRITE
                                       ? store_write(store)
                                       : store_read(store);
    request.session = session;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(json_t) result = request.operation->run(&request, &refusal);
    /* After the database fails the operation sees no rows, so its own answer means nothing. */
    if (!session_check(session, error))
        return NULL;
    if (!result) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    return session_commit(session, error) ? g_steal_pointer(&result) : NULL;
}

json_t *api_stream(const struct operation *operation, struct api_request request, GError **error)
{
    g_autoptr(json_t) checked = parameters_check(operation, request.params, error);
    if (!checked)
        return NULL;
    request.operation = operation;
    request.params = checked;
    json_t *result = operation->transaction == TRANSACTION_NONE
                         ? operation->run(&request, error)
                         : run_in_transaction(request, error);
    g_autoptr(json_t) rows =
        operation->rows ? json_incref(json_object_get(result, operation->rows)) : NULL;
    if (rows && request.sink) {
        row_sink_feed(request.sink, result, operation->rows);
    } else if (rows) {
        /* Last, as a server sends them, so that --db and --server print the same. */
        json_object_del(result, operation->rows);
        json_object_set(result, operation->rows, rows);
    }
    return result;
}

enum access api_required_access(const struct operation *operation, const json_t *params)
{
    const json_t *given = json_object_get(params, "replace");
    g_autoptr(json_t) replace =
        given ? parameter_convert(PARAMETER_FLAG, "replace", given, NULL) : NULL;
    return json_is_true(replace) ? ACCESS_ADMIN : operation->access;
}
