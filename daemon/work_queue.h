/* A few threads for one kind of work, with a bounded queue. Lanes bound the daemon's memory, and
 * keep a rush of one kind of request from delaying the others. */
#pragma once
#include <glib.h>
#include <stdbool.h>

enum work_queue_kind {
    WORK_QUEUE_NONE, /* work too small to queue */
    WORK_QUEUE_QUERY,
    WORK_QUEUE_UPLOAD,
    WORK_QUEUE_PREVIEW, /* logs that a reader sends, which are not stored */
    WORK_QUEUE_MAINTENANCE,
    WORK_QUEUE_COUNT,
};

struct work_queue;

/* A background queue runs at a low CPU priority. */
struct work_queue *work_queue_new(const char *name, int threads, int places, bool background,
                                  GError **error);
void work_queue_free(struct work_queue *work_queue);

/* Takes a place, or fails with ERROR_BUSY. */
bool work_queue_enter(struct work_queue *work_queue, GError **error);
void work_queue_leave(struct work_queue *work_queue);
/* For the holder of a place: returns once one of the queue's threads has run `work`. */
void work_queue_run(struct work_queue *work_queue, void (*work)(void *data), void *data);

const char *work_queue_name(const struct work_queue *work_queue);
int work_queue_occupied(const struct work_queue *work_queue);
