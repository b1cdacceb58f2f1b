/* The state of the daemon and of its caller. */
#include "daemon/handlers.h"
#include "daemon/metrics.h"
#include "daemon/reply.h"
#include "daemon/routes.h"
#include "lib/api/token.h"
#include "lib/store/outbox.h"

bool handle_session(struct request *request, G_GNUC_UNUSED GError **error)
{
    const struct caller *caller = &request->caller;
    g_autoptr(json_t) session = json_object();
    json_put_text(session, "access", caller->allowed ? access_name(caller->access) : "none");
    json_put_text(session, "project", caller->project);
    json_put_text(session, "name", caller->token_name);
    json_put_bool(session, "private", !request->service->settings->public_read);
    json_put_bool(session, "signed_in", caller->token_name != NULL);
    return reply_json(request, MHD_HTTP_OK, session);
}

bool handle_health(struct request *request, GError **error)
{
    /* Any query shows that the database can be read. */
    int64_t pending;
    if (!outbox_count(api_store(request->service->api), &pending, error))
        return false;
    g_autoptr(json_t) health = json_pack("{ss ss}", "status", "ok", "version", PACKAGE_VERSION);
    return reply_json(request, MHD_HTTP_OK, health);
}

bool handle_metrics(struct request *request, GError **error)
{
    GString *text = metrics_render(request->service, error);
    return text && reply_text(request, request->route->content_type, text);
}
