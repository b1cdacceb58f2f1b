#include "lib/input/binary/job_queue.h"

#include <stdbool.h>

#define MAX_WAITING_BYTES (UINT64_C(64) << 20)
#define MAX_WAITING_JOBS 256

struct ticket {
    void *job;
    uint64_t bytes;
    bool is_done;
};

struct job_queue {
    void (*work)(void *job);
    void (*finish)(void *job);
    unsigned threads;
    GThreadPool *pool; /* NULL until there is a job, so that reading a log starts no thread */
    GQueue tickets;
    uint64_t waiting_bytes;
    GMutex mutex;
    GCond job_done;
};

struct job_queue *job_queue_new(unsigned threads, void (*work)(void *job),
                                void (*finish)(void *job))
{
    struct job_queue *queue = g_new0(struct job_queue, 1);
    *queue = (struct job_queue){work, finish, threads};
    g_mutex_init(&queue->mutex);
    g_cond_init(&queue->job_done);
    return queue;
}

void job_queue_free(struct job_queue *queue)
{
    job_queue_drain(queue);
    if (queue->pool)
        g_thread_pool_free(queue->pool, false, true);
    g_mutex_clear(&queue->mutex);
    g_cond_clear(&queue->job_done);
    g_free(queue);
}

static void do_job(void *job_ticket, void *job_queue)
{
    struct ticket *ticket = job_ticket;
    struct job_queue *queue = job_queue;
    queue->work(ticket->job);
    g_mutex_lock(&queue->mutex);
    ticket->is_done = true;
    g_cond_signal(&queue->job_done);
    g_mutex_unlock(&queue->mutex);
}

static void finish_oldest(struct job_queue *queue)
{
    g_autofree struct ticket *ticket = g_queue_pop_head(&queue->tickets);
    g_mutex_lock(&queue->mutex);
    while (!ticket->is_done)
        g_cond_wait(&queue->job_done, &queue->mutex);
    g_mutex_unlock(&queue->mutex);
    queue->waiting_bytes -= ticket->bytes;
    queue->finish(ticket->job);
}

void job_queue_make_room(struct job_queue *queue, uint64_t bytes)
{
    while (queue->tickets.length >= MAX_WAITING_JOBS ||
           (queue->tickets.length > 0 && queue->waiting_bytes + bytes > MAX_WAITING_BYTES))
        finish_oldest(queue);
}

void job_queue_add(struct job_queue *queue, void *job, uint64_t bytes)
{
    if (!queue->pool && queue->threads > 1) {
        queue->pool = g_thread_pool_new(do_job, queue, (int)queue->threads, true, NULL);
        /* A limit on processes or address space may leave room for no thread. */
        queue->threads = g_thread_pool_get_num_threads(queue->pool);
    }
    if (queue->threads <= 1) {
        queue->work(job);
        queue->finish(job);
        return;
    }
    struct ticket *ticket = g_new(struct ticket, 1);
    *ticket = (struct ticket){job, bytes};
    queue->waiting_bytes += bytes;
    g_queue_push_tail(&queue->tickets, ticket);
    g_thread_pool_push(queue->pool, ticket, NULL);
}

void job_queue_drain(struct job_queue *queue)
{
    while (queue->tickets.length > 0)
        finish_oldest(queue);
}
