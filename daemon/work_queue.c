#include "daemon/work_queue.h"

#include "lib/base/error.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BACKGROUND_NICENESS 10

struct work_queue {
    const char *name;
    GThreadPool *threads;
    int places;
    int occupied;
    bool background;
    int niceness;
};

struct job {
    void (*work)(void *data);
    void *data;
    GAsyncQueue *done;
};

static void run_job(void *job_pointer, void *work_queue_pointer)
{
    struct job *job = job_pointer;
    const struct work_queue *work_queue = work_queue_pointer;
    /* On Linux a priority belongs to a thread, and cannot be raised again without privilege. */
    if (work_queue->background)
        setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), work_queue->niceness);
    job->work(job->data);
    g_autoptr(GAsyncQueue) done = g_async_queue_ref(job->done);
    g_async_queue_push(done, job);
}

struct work_queue *work_queue_new(const char *name, int threads, int places, bool background,
                                  GError **error)
{
    struct work_queue *work_queue = g_new(struct work_queue, 1);
    *work_queue = (struct work_queue){
        .name = name,
        .places = places,
        .background = background,
        .niceness = getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS,
    };
    work_queue->threads = g_thread_pool_new(run_job, work_queue, threads, true, error);
    if (!work_queue->threads)
        g_clear_pointer(&work_queue, g_free);
    return work_queue;
}

void work_queue_free(struct work_queue *work_queue)
{
    if (!work_queue)
        return;
    g_thread_pool_free(work_queue->threads, false, true);
    g_free(work_queue);
}

bool work_queue_enter(struct work_queue *work_queue, GError **error)
{
    if (g_atomic_int_add(&work_queue->occupied, 1) < work_queue->places)
        return true;
    work_queue_leave(work_queue);
    return fail(error, ERROR_BUSY, "the server's %s queue is full (%d); try again shortly",
                work_queue->name, work_queue->places);
}

void work_queue_leave(struct work_queue *work_queue)
{
    g_atomic_int_add(&work_queue->occupied, -1);
}

void work_queue_run(struct work_queue *work_queue, void (*work)(void *data), void *data)
{
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    struct job job = {work, data, done};
    g_thread_pool_push(work_queue->threads, &job, NULL);
    g_async_queue_pop(done);
}

const char *work_queue_name(const struct work_queue *work_queue)
{
    return work_queue->name;
}

int work_queue_occupied(const struct work_queue *work_queue)
{
    return g_atomic_int_get(&work_queue->occupied);
}
