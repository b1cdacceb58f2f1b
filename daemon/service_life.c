#include "daemon/service_life.h"

#include "daemon/deadlines.h"
#include "daemon/deriver.h"
#include "daemon/metrics.h"
#include "daemon/routes.h"
#include "daemon/scratch.h"
#include "daemon/webhook.h"
#include "lib/api/token.h"

#define QUERY_THREADS 8
#define PREVIEW_PLACES 16
#define MAINTENANCE_PLACES 4

static bool open_work_queues(struct service *service, GError **error)
{
    const struct settings *settings = service->settings;
    const struct {
        const char *name;
        int threads;
        int places;
    } plans[WORK_QUEUE_COUNT] = {
        [WORK_QUEUE_QUERY] = {"query", QUERY_THREADS, settings->max_connections},
        [WORK_QUEUE_UPLOAD] = {"upload", settings->upload_workers, settings->max_uploads},
        [WORK_QUEUE_PREVIEW] = {"preview", 1, PREVIEW_PLACES},
        [WORK_QUEUE_MAINTENANCE] = {"maintenance", 1, MAINTENANCE_PLACES},
    };
    for (int kind = WORK_QUEUE_QUERY; kind < WORK_QUEUE_COUNT; kind++) {
        service->work_queues[kind] =
            work_queue_new(plans[kind].name, plans[kind].threads, plans[kind].places,
                           kind != WORK_QUEUE_QUERY, error);
        if (!service->work_queues[kind])
            return false;
    }
    return true;
}

struct service *service_open(const struct settings *settings, const char *base_url, GError **error)
{
    g_autoptr(service_t) service = g_new0(struct service, 1);
    service->settings = settings;
    service->routes = routes_new();
    service->deadlines = deadlines_new();
    service->metrics = metrics_new();
    service->local_token = token_new_secret();

    scratch_sweep(settings->database);
    struct api_options options = {.create = true,
                                  .derives_in_background = true,
                                  .queue_webhooks = settings->webhook_url != NULL};
    service->api = api_open(settings->database, options, error);
    if (!service->api || !open_work_queues(service, error))
        return NULL;
    service->deriver = deriver_start(api_store(service->api));
    if (settings->webhook_url)
        service->webhook = webhook_start(settings, api_store(service->api), base_url);
    return g_steal_pointer(&service);
}

void service_close(struct service *service)
{
    for (int kind = 0; kind < WORK_QUEUE_COUNT; kind++)
        work_queue_free(service->work_queues[kind]);
    g_clear_pointer(&service->webhook, webhook_stop);
    g_clear_pointer(&service->deriver, deriver_stop);
    g_clear_pointer(&service->api, api_close);
    metrics_free(service->metrics);
    deadlines_free(service->deadlines);
    g_array_unref(service->routes);
    g_free(service->local_token);
    g_free(service);
}
