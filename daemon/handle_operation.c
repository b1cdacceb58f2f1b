#include "daemon/access.h"
#include "daemon/handlers.h"
#include "daemon/reply.h"
#include "daemon/routes.h"
#include "daemon/row_stream.h"
#include "daemon/webhook.h"
#include "lib/input/input.h"

static struct facts *read_upload(struct request *request, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    if (!input_read(request->spool_fd, "the upload", facts, error))
        return NULL;
    input_finish(facts);
    json_t *params = json_object_get(facts->header, "params");
    if (params && !request_add_params(request, params, error))
        return NULL;
    /* The CLI puts its parameters in the body, and leaves out the policy of a checkout that has
     * none. Anyone else who leaves it out says nothing about it. */
    if (!params && api_find_parameter(request->route->operation, "inherit_policy") &&
        !json_object_get(request->params, "inherit_policy"))
        json_put_bool(request->params, "inherit_policy", true);
    json_object_del(facts->header, "params");
    return g_steal_pointer(&facts);
}

bool handle_operation(struct request *request, GError **error)
{
    const struct operation *operation = request->route->operation;
    g_autoptr(facts_t) facts = NULL;
    if (operation->body == BODY_FACTS && !(facts = read_upload(request, error)))
        return false;
    if (!access_check(request, error))
        return false;
    g_autoptr(row_stream_t) stream = operation->rows ? row_stream_new(request) : NULL;
    struct api_request call = {.api = request->service->api,
                               .params = request->params,
                               .facts = facts,
                               .file = request->spool_fd,
                               .sink = stream ? row_stream_sink(stream) : NULL,
                               .author = request->caller.token_name,
                               .only_project = request->caller.project};
    g_autoptr(json_t) result = api_stream(operation, call, error);
    if (!result)
        return false;
    if (request->route->work_queue == WORK_QUEUE_UPLOAD && request->service->webhook)
        webhook_wake(request->service->webhook);

    if (stream)
        return row_stream_reply(stream, result, error);
    bool created = g_strcmp0(json_get_text(result, "stored"), "new") == 0;
    return reply_json(request, created ? MHD_HTTP_CREATED : MHD_HTTP_OK, result);
}
