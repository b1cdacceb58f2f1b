/* What all requests share. */
#pragma once
#include "daemon/settings.h"
#include "daemon/work_queue.h"
#include "lib/api/api.h"

struct service {
    const struct settings *settings;
    struct api *api;
    GArray *routes; /* struct route */
    struct work_queue *work_queues[WORK_QUEUE_COUNT];
    struct deadlines *deadlines;
    struct metrics *metrics;
    struct deriver *deriver;
    struct webhook *webhook; /* NULL without a URL */
    char *local_token;       /* what the lock file gives a CLI on this machine */
    int requests_in_flight;  /* atomic */
    gssize unplaced_bytes;   /* received for requests that hold no place in a work queue */
    int stopping;            /* atomic */
};
