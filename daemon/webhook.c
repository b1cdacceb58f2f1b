#include "daemon/webhook.h"

#include "daemon/log.h"
#include "lib/base/authorities.h"
#include "lib/base/error.h"
#include "lib/base/json.h"
#include "lib/base/system.h"
#include "lib/report/dashboard_url.h"
#include "lib/store/outbox.h"

#include <curl/curl.h>

#define ATTEMPT_SECONDS 10L
#define LONGEST_PAUSE_SECONDS 3600
#define GIVE_UP_SECONDS (7 * 24 * 3600)
#define STORE_FAILURE_PAUSE_SECONDS 60

struct webhook {
    const struct settings *settings;
    struct store *store;
    const char *base_url;
    GThread *thread;
    GAsyncQueue *wakings;
    int stopping; /* atomic */
    int failures; /* atomic */
};

/* The id and time are in the body so that the signature covers them. */
static char *render_body(const struct webhook *webhook, const struct outbox_event *event)
{
    g_autoptr(json_t) body =
        json_pack("{sI sI}", "delivery", (json_int_t)event->id, "sent", (json_int_t)time_now());
    g_autoptr(json_t) payload = json_loads(event->payload, 0, NULL);
    json_object_update_missing(body, payload);
    const char *project = json_get_text(payload, "project");
    g_autofree char *url = project ? link_project(webhook->base_url, project) : NULL;
    json_put_text(body, "url", url);
    return json_dumps(body, JSON_OUTPUT_FLAGS | JSON_COMPACT);
}

static size_t discard(G_GNUC_UNUSED char *bytes, size_t size, size_t count,
                      G_GNUC_UNUSED void *data)
{
    return size * count;
}

static bool post(const struct settings *settings, const char *body, GError **error)
{
    g_autofree char *digest =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)settings->webhook_secret,
                                  strlen(settings->webhook_secret), body, -1);
    g_autofree char *signature = g_strconcat("X-Ptxtrack-Signature-256: sha256=", digest, NULL);
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = curl_slist_append(headers, signature);

    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, settings->webhook_url);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "ptxtrackd/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, ATTEMPT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    const char *built_in = NULL;
    curl_easy_getinfo(curl, CURLINFO_CAINFO, &built_in);
    const char *authorities = authorities_in_place_of(built_in);
    if (authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
#endif
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);

    /* Without the URL, which is often a secret itself. */
    if (code != CURLE_OK)
        return fail(error, ERROR_UNREACHABLE, "%s", curl_easy_strerror(code));
    return status / 100 == 2 || fail(error, ERROR_IO, "the receiver answered HTTP %ld", status);
}

/* Fails only if the outcome cannot be stored. */
static bool attempt(struct webhook *webhook, const struct outbox_event *event, GError **error)
{
    g_autofree char *body = render_body(webhook, event);
    g_autofree char *name = g_strdup_printf("webhook: delivery %" G_GINT64_FORMAT, event->id);
    g_autoptr(GError) failure = NULL;
    if (post(webhook->settings, body, &failure)) {
        log_line("%s is done", name);
        return outbox_remove(webhook->store, event->id, error);
    }
    g_atomic_int_inc(&webhook->failures);
    if (time_now() - event->created > GIVE_UP_SECONDS) {
        log_line("%s failed: %s; giving up after a week", name, failure->message);
        return outbox_remove(webhook->store, event->id, error);
    }
    int pause = MIN(1 << CLAMP(event->attempts, 0, 12), LONGEST_PAUSE_SECONDS);
    log_line("%s failed: %s; trying again in %d s", name, failure->message, pause);
    return outbox_postpone(webhook->store, event->id, time_now() + pause, error);
}

/* Returns the seconds until there is more to do. */
static int64_t step(struct webhook *webhook)
{
    g_autoptr(GError) error = NULL;
    struct outbox_event event;
    bool healthy = outbox_peek(webhook->store, &event, &error);
    int64_t wait = event.id ? event.next_attempt - time_now() : LONGEST_PAUSE_SECONDS;
    if (healthy && wait <= 0)
        healthy = attempt(webhook, &event, &error);
    g_free(event.payload);
    if (!healthy)
        log_line("webhook: %s", error->message);
    return healthy ? wait : STORE_FAILURE_PAUSE_SECONDS;
}

static void *deliver(void *data)
{
    struct webhook *webhook = data;
    while (!g_atomic_int_get(&webhook->stopping)) {
        int64_t wait = step(webhook);
        g_async_queue_timeout_pop(webhook->wakings, MAX(wait, 0) * G_USEC_PER_SEC);
    }
    return NULL;
}

struct webhook *webhook_start(const struct settings *settings, struct store *store,
                              const char *base_url)
{
    struct webhook *webhook = g_new(struct webhook, 1);
    *webhook = (struct webhook){settings, store, base_url, .wakings = g_async_queue_new()};
    webhook->thread = g_thread_new("webhook", deliver, webhook);
    return webhook;
}

void webhook_wake(struct webhook *webhook)
{
    g_async_queue_push(webhook->wakings, webhook);
}

void webhook_stop(struct webhook *webhook)
{
    g_atomic_int_set(&webhook->stopping, true);
    webhook_wake(webhook);
    g_thread_join(webhook->thread);
    g_async_queue_unref(webhook->wakings);
    g_free(webhook);
}

int webhook_failures(const struct webhook *webhook)
{
    return g_atomic_int_get(&webhook->failures);
}
