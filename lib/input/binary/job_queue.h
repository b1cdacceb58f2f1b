/* Does jobs on several threads, and hands them back in their order, so that results do not depend
 * on timing. Only so many bytes of jobs wait at a time. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* `work` runs on any thread. `finish` runs on the caller's, and frees the job. */
struct job_queue *job_queue_new(unsigned threads, void (*work)(void *job),
                                void (*finish)(void *job));
/* Finishes the jobs that are left. */
void job_queue_free(struct job_queue *queue);

/* Finishes earlier jobs until there is room for one of this size, or none is left. */
void job_queue_make_room(struct job_queue *queue, uint64_t bytes);
void job_queue_add(struct job_queue *queue, void *job, uint64_t bytes);
void job_queue_drain(struct job_queue *queue);
