#include "daemon/deriver.h"

#include "daemon/log.h"
#include "lib/history/regression_index.h"

#define PAUSE_SECONDS 1
#define PAUSE_AFTER_FAILURE_SECONDS 60

struct deriver {
    struct store *store;
    GThread *thread;
    GAsyncQueue *wakings;
    int stopping; /* atomic */
};

static void *derive(void *data)
{
    struct deriver *deriver = data;
    while (!g_atomic_int_get(&deriver->stopping)) {
        g_autoptr(GError) error = NULL;
        if (!regression_index_derive_pending(deriver->store, &deriver->stopping, &error))
            log_line("deriving older regressions: %s", error->message);
        guint64 pause = error ? PAUSE_AFTER_FAILURE_SECONDS : PAUSE_SECONDS;
        g_async_queue_timeout_pop(deriver->wakings, pause * G_USEC_PER_SEC);
    }
    return NULL;
}

struct deriver *deriver_start(struct store *store)
{
    struct deriver *deriver = g_new(struct deriver, 1);
    *deriver = (struct deriver){store, .wakings = g_async_queue_new()};
    deriver->thread = g_thread_new("deriver", derive, deriver);
    return deriver;
}

void deriver_stop(struct deriver *deriver)
{
    g_atomic_int_set(&deriver->stopping, true);
    g_async_queue_push(deriver->wakings, deriver);
    g_thread_join(deriver->thread);
    g_async_queue_unref(deriver->wakings);
    g_free(deriver);
}
