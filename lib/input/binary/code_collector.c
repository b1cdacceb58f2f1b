#include "lib/input/binary/code_collector.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/binary/code_job.h"
#include "lib/input/binary/job_queue.h"
#include "lib/input/binary/ptx.h"

#define UPLOAD_MAX_CODE_BYTES (UINT64_C(256) << 20)   /* one cubin */
#define UPLOAD_MAX_ALL_CODE_BYTES (UINT64_C(8) << 30) /* once expanded */
#define MAX_NAMES_BYTES (UINT64_C(512) << 20)

struct code_collector {
    const struct read_options *options;
    struct job_queue *queue;
    struct facts *found;
    uint64_t code_bytes, names_bytes;
    const struct code_file *current_file;
    GPtrArray *unassembled; /* the targets whose PTX had no ptxas */
    size_t refused_count;   /* optional PTX that ptxas refused */
    char *first_refusal;
    GError *error;
};

struct task_job {
    struct code_job job;
    struct code_task task;
    struct code_collector *collector;
};

static void run_job(void *job)
{
    code_job_run(job);
}

static bool add_records(struct code_collector *collector, const struct code_job *job,
                        struct code_file *file, GError **error)
{
    struct facts *found = collector->found;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        if (collector->current_file != file)
            file->first[kind] = facts_count(found, kind);
        for (size_t i = 0; i < facts_count(job->facts, kind); i++) {
            struct record *record = facts_add_copy(found, facts_at(job->facts, kind, i));
            record->source = job->code.source;
            collector->names_bytes += record->symbol ? strlen(record->symbol) : 0;
        }
        file->end[kind] = facts_count(found, kind);
        if (file->end[kind] > LIMIT_RECORDS || collector->names_bytes > MAX_NAMES_BYTES)
            return fail(error, ERROR_TOO_LARGE,
                        "too many records: the limit is %d, with %d MB of names", LIMIT_RECORDS,
                        (int)(MAX_NAMES_BYTES >> 20));
    }
    collector->current_file = file;
    file->relocatable |= job->code.relocatable;
    if (!found->toolkit)
        found->toolkit = facts_text(found, job->facts->toolkit, -1);
    return true;
}

static void lack_assembler(struct code_collector *collector, const struct gpu *target)
{
    if (!g_ptr_array_find(collector->unassembled, target, NULL))
        g_ptr_array_add(collector->unassembled, (void *)target);
}

static void take_error(struct code_collector *collector, const struct code_task *task,
                       GError **error)
{
    bool is_ptx = task->entry.kind == CODE_PTX;
    if (task->file->role != ROLE_BARE_CODE || task->entry.stored.offset > 0)
        g_prefix_error(error, "its %s%s%s: ", is_ptx ? "PTX" : "cubin",
                       *task->entry.arch ? " for " : "", task->entry.arch);
    g_prefix_error(error, "%s: ", task->file->label);
    if (is_ptx && (*error)->code == ERROR_NOT_FOUND)
        lack_assembler(collector, task->target);
    else if (!task->is_optional)
        collector->error = g_steal_pointer(error);
    else if (collector->refused_count++ == 0)
        collector->first_refusal = g_strdup((*error)->message);
}

static void finish_job(void *data)
{
    g_autofree struct task_job *whole = data;
    struct code_collector *collector = whole->collector;
    const struct read_options *options = collector->options;
    struct code_job *job = &whole->job;
    if (options->report_progress)
        options->report_progress(job->code.label, whole->task.position, options->progress);
    if (!collector->error && !job->error && options->visit)
        options->visit(&job->code, options->visitor, &collector->error);
    else if (!collector->error &&
             (job->error || !add_records(collector, job, whole->task.file, &job->error)))
        take_error(collector, &whole->task, &job->error);
    code_job_clear(job);
}

struct code_collector *code_collector_new(const struct read_options *options)
{
    struct code_collector *collector = g_new0(struct code_collector, 1);
    collector->options = options;
    collector->queue = job_queue_new(options->threads, run_job, finish_job);
    collector->found = facts_new();
    collector->unassembled = g_ptr_array_new();
    return collector;
}

void code_collector_free(struct code_collector *collector)
{
    /* Jobs that are left must reach no visitor. */
    if (!collector->error)
        fail(&collector->error, ERROR_INVALID, "the reading has stopped");
    job_queue_free(collector->queue);
    facts_free(collector->found);
    g_ptr_array_unref(collector->unassembled);
    g_free(collector->first_refusal);
    g_error_free(collector->error);
    g_free(collector);
}

static GBytes *load(struct code_collector *collector, const struct code_entry *entry,
                    GError **error)
{
    bool is_local = collector->options->is_local;
    g_autoptr(GBytes) bytes = code_load(entry, is_local ? INT32_MAX : UPLOAD_MAX_CODE_BYTES, error);
    if (bytes && !is_local &&
        (collector->code_bytes += entry->expanded_bytes) > UPLOAD_MAX_ALL_CODE_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "the device code expands beyond %d GB",
                         (int)(UPLOAD_MAX_ALL_CODE_BYTES >> 30));
    return g_steal_pointer(&bytes);
}

void code_collector_add(struct code_collector *collector, const struct code_task *task)
{
    const struct read_options *options = collector->options;
    bool assembles = task->entry.kind == CODE_PTX && !options->visit;
    if (assembles && !options->assemble) {
        lack_assembler(collector, task->target);
        return;
    }
    /* Reading frees the expanded bytes at once, but any job may be running. */
    uint64_t cost = task->entry.stored.length + MIN(task->entry.expanded_bytes, INT32_MAX);
    job_queue_make_room(collector->queue, cost);
    if (collector->error)
        return;
    g_autoptr(GError) error = NULL;
    GBytes *bytes = load(collector, &task->entry, &error);
    if (!bytes) {
        take_error(collector, task, &error);
        return;
    }
    struct facts *texts = collector->found;
    struct task_job *whole = g_new(struct task_job, 1);
    *whole = (struct task_job){.task = *task, .collector = collector};
    whole->job = (struct code_job){
        .options = options,
        .entry = task->entry,
        .code = {.label = task->file->label,
                 .path = facts_label(texts, task->path),
                 .source = facts_label(texts, task->source),
                 .ptxas_options = facts_label(texts, task->entry.ptxas_options),
                 .relocatable = task->file->relocatable},
        .bytes = bytes,
        .assemble_for = task->target ? ptx_machine_arch(task->entry.arch, task->target) : NULL};
    job_queue_add(collector->queue, whole, cost);
}

struct facts *code_collector_wait(struct code_collector *collector, GError **error)
{
    job_queue_drain(collector->queue);
    if (collector->error)
        g_propagate_error(error, g_error_copy(collector->error));
    return collector->error ? NULL : collector->found;
}

static bool runs_any(const struct gpu *gpu, const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++)
        if (gpu_runs(gpu, facts_at(facts, RECORD_KERNEL, i)->arch))
            return true;
    return false;
}

struct facts *code_collector_finish(struct code_collector *collector, const struct facts *printed,
                                    GError **error)
{
    struct facts *found = code_collector_wait(collector, error);
    const char *remedy = collector->options->assemble
                             ? "Put the CUDA toolkit's ptxas on PATH, or name it in PTXTRACK_PTXAS"
                             : "A server runs no ptxas: read the file with the ptxtrack command";
    for (guint i = 0; found && i < collector->unassembled->len; i++) {
        const struct gpu *target = collector->unassembled->pdata[i];
        if (target && !runs_any(target, found) && !runs_any(target, printed))
            return fail_null(error, ERROR_UNUSABLE,
                             "%s would run this build from PTX, which has no figures until ptxas "
                             "assembles it. %s",
                             target->name, remedy);
        facts_note(found, "Kernels that %s%s only as PTX are missing. %s.",
                   target ? target->name : "are there", target ? " has" : "", remedy);
    }
    if (found && collector->refused_count > 0)
        facts_note(found, "Left out %zu PTX file(s) that could not be assembled, such as %s.",
                   collector->refused_count, collector->first_refusal);
    return found ? g_steal_pointer(&collector->found) : NULL;
}
