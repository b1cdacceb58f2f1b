#include "lib/input/binary/code_collector.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/binary/code_job.h"
#include "lib/input/binary/job_queue.h"
#include "lib/input/binary/ptx.h"
#include "lib/kernel/device_runtime.h"

#define UPLOAD_MAX_CODE_BYTES (UINT64_C(256) << 20)   /* one cubin */
#define UPLOAD_MAX_ALL_CODE_BYTES (UINT64_C(8) << 30) /* once expanded */
#define MAX_NAMES_BYTES (UINT64_C(512) << 20)

struct code_collector {
    const struct read_options *options;
    struct job_queue *queue;
    struct facts *found;
    struct unread_list *unread;
    uint64_t code_bytes, names_bytes;
    const struct code_file *current_file;
    GPtrArray *unassembled; /* the targets whose PTX had no ptxas */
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
            if (kind == RECORD_FUNCTION &&
                record_is_of_device_runtime(facts_at(job->facts, kind, i)))
                continue;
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
    guint8 relocatable = job->code.relocatable;
    file->link.relocatable |= relocatable;
    for (size_t i = 0; i < facts_count(job->facts, RECORD_KERNEL); i++)
        g_byte_array_append(file->relocatable_kernels, &relocatable, 1);
    file->toolkit = facts_label(found, toolkit_newer(file->toolkit, job->facts->toolkit));
    return true;
}

static const char *remedy_for_no_ptxas(const struct read_options *options)
{
    return options->assemble ? "Put the CUDA toolkit's ptxas on PATH, or name it in PTXTRACK_PTXAS"
                             : "A server runs no ptxas: read the file with the ptxtrack command";
}

/* Takes over `kernels`. */
static void leave_unread(struct code_collector *collector, const struct code_task *task,
                         const char *reason, char **kernels)
{
    unread_list_add(collector->unread,
                    (struct unread_code){task->file, reason, task->source,
                                         task->target ? task->target->arch : NULL, kernels});
}

static void lack_assembler(struct code_collector *collector, const struct code_task *task,
                           char **kernels)
{
    if (task->target && !g_ptr_array_find(collector->unassembled, task->target, NULL))
        g_ptr_array_add(collector->unassembled, (void *)task->target);
    g_autofree char *reason = g_strdup_printf(
        "has kernels only as PTX%s%s. %s", task->target ? " for " : "",
        task->target ? task->target->name : "", remedy_for_no_ptxas(collector->options));
    leave_unread(collector, task, reason, kernels);
}

/* `kernels` are those of PTX, or NULL; it takes them over. */
static void take_error(struct code_collector *collector, const struct code_task *task,
                       GError **error, char **kernels)
{
    bool is_ptx = task->entry.kind == CODE_PTX;
    if (is_ptx && (*error)->code == ERROR_NOT_FOUND) {
        lack_assembler(collector, task, kernels);
        return;
    }
    if (task->file->role != ROLE_BARE_CODE || task->entry.stored.offset > 0)
        g_prefix_error(error, "its %s%s%s: ", is_ptx ? "PTX" : "cubin",
                       *task->entry.arch ? " for " : "", task->entry.arch);
    if (task->is_optional &&
        ((*error)->code == ERROR_INVALID || (*error)->code == ERROR_UNUSABLE)) {
        g_autofree char *reason = g_strconcat("cannot be read: ", (*error)->message, NULL);
        leave_unread(collector, task, reason, kernels);
        return;
    }
    g_strfreev(kernels);
    g_prefix_error(error, "%s: ", task->file->label);
    collector->error = g_steal_pointer(error);
}

static void take_result(struct code_collector *collector, const struct code_task *task,
                        struct code_job *job)
{
    if (!job->error && job->facts)
        add_records(collector, job, task->file, &job->error);
    if (job->error)
        take_error(collector, task, &job->error, g_steal_pointer(&job->kernels));
    else if (task->why_unassembled)
        leave_unread(collector, task, task->why_unassembled, g_steal_pointer(&job->kernels));
    else if (job->lists_only)
        lack_assembler(collector, task, g_steal_pointer(&job->kernels));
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
    else if (!collector->error)
        take_result(collector, &whole->task, job);
    code_job_clear(job);
}

struct code_collector *code_collector_new(const struct read_options *options,
                                          struct unread_list *unread)
{
    struct code_collector *collector = g_new0(struct code_collector, 1);
    collector->options = options;
    collector->unread = unread;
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
    /* Reading frees the expanded bytes at once, but any job may be running. */
    uint64_t cost = task->entry.stored.length + MIN(task->entry.expanded_bytes, INT32_MAX);
    job_queue_make_room(collector->queue, cost);
    if (collector->error)
        return;
    g_autoptr(GError) error = NULL;
    GBytes *bytes = load(collector, &task->entry, &error);
    if (!bytes) {
        /* No real cubin comes near the command's limit, so that size is damage. */
        if (options->is_local && error->code == ERROR_TOO_LARGE)
            error->code = ERROR_INVALID;
        take_error(collector, task, &error, NULL);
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
                 .relocatable = task->entry.relocatable},
        .bytes = bytes,
        .lists_only = task->entry.kind == CODE_PTX && (task->why_unassembled || !options->assemble),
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
    for (guint i = 0; found && i < collector->unassembled->len; i++) {
        const struct gpu *target = collector->unassembled->pdata[i];
        if (!runs_any(target, found) && !runs_any(target, printed))
            return fail_null(error, ERROR_UNUSABLE,
                             "%s would run this build from PTX, which has no figures until ptxas "
                             "assembles it. %s",
                             target->name, remedy_for_no_ptxas(collector->options));
    }
    return found ? g_steal_pointer(&collector->found) : NULL;
}
