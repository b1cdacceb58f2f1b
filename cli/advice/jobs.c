#include "cli/advice/jobs.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "lib/base/temporary.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Another thread may have been handed a child's signal, so waiting must not depend on it. */
#define WAIT_NS (50L * 1000 * 1000)

struct jobs {
    char *folder;
    unsigned paths_made;
    GPtrArray *all;
    guint started;
    sigset_t held;
    sigset_t old_mask;
};

static void job_free(struct job *job)
{
    g_strfreev(job->argv);
    g_strfreev(job->environment);
    g_free(job->output);
    g_free(job->log);
    g_free(job);
}

struct jobs *jobs_new(GError **error)
{
    char *folder = temporary_folder_new(NULL, error);
    if (!folder)
        return NULL;
    struct jobs *jobs = g_new0(struct jobs, 1);
    jobs->folder = folder;
    jobs->all = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    sigemptyset(&jobs->held);
    sigaddset(&jobs->held, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(ending); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&jobs->held, ending[i]);
    }
    sigprocmask(SIG_BLOCK, &jobs->held, &jobs->old_mask);
    return jobs;
}

void jobs_free(struct jobs *jobs)
{
    if (!jobs)
        return;
    temporary_folder_remove(jobs->folder);
    sigprocmask(SIG_SETMASK, &jobs->old_mask, NULL);
    g_ptr_array_unref(jobs->all);
    g_free(jobs);
}

char *jobs_path(struct jobs *jobs, const char *suffix)
{
    return g_strdup_printf("%s/file%u%s", jobs->folder, ++jobs->paths_made, suffix);
}

char *jobs_write(struct jobs *jobs, const char *suffix, const void *bytes, size_t length,
                 GError **error)
{
    g_autofree char *path = jobs_path(jobs, suffix);
    return g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error)
               ? g_steal_pointer(&path)
               : NULL;
}

const struct job *jobs_add(struct jobs *jobs, struct job job)
{
    job.log = jobs_path(jobs, ".log");
    job.environment = g_environ_setenv(job.environment ? job.environment : g_get_environ(),
                                       "TMPDIR", jobs->folder, true);
    g_ptr_array_add(jobs->all, g_memdup2(&job, sizeof job));
    return jobs->all->pdata[jobs->all->len - 1];
}

/* In a group of its own, so that nvcc's children can be stopped with it. */
static void prepare_child(void *old_mask)
{
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, old_mask, NULL);
}

static void start(struct jobs *jobs, struct job *job)
{
    int log = open(job->log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    g_autoptr(GError) error = NULL;
    if (log >= 0 && !g_spawn_async_with_fds(
                        job->folder ? job->folder : jobs->folder, job->argv, job->environment,
                        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH_FROM_ENVP, prepare_child,
                        &jobs->old_mask, &job->pid, -1, log, log, &error))
        dprintf(log, "%s\n", error->message);
    if (log >= 0)
        close(log);
}

/* Returns how many still run. With `stop`, none does. */
static guint reap(struct jobs *jobs, guint first, bool stop)
{
    guint running = 0;
    for (guint i = first; i < jobs->started; i++) {
        struct job *job = jobs->all->pdata[i];
        int status = -1;
        if (job->pid && stop)
            kill(-job->pid, SIGKILL);
        if (job->pid && waitpid(job->pid, &status, stop ? 0 : WNOHANG) != 0) {
            job->pid = 0;
            job->succeeded = status == 0;
        }
        running += job->pid != 0;
    }
    return running;
}

bool jobs_run(struct jobs *jobs, const char *activity, GError **error)
{
    guint first = jobs->started, count = jobs->all->len - first, cores = g_get_num_processors();
    struct progress progress = progress_start();
    if (count > 0 && activity && !progress.is_wanted)
        output_message("%s (%u compile%s)", activity, count, count == 1 ? "" : "s");
    int ended_by = 0;
    for (guint running; (running = reap(jobs, first, ended_by)) > 0 ||
                        (jobs->started < jobs->all->len && !ended_by);) {
        if (running < cores && jobs->started < jobs->all->len) {
            start(jobs, jobs->all->pdata[jobs->started++]);
            continue;
        }
        if (activity)
            progress_show(&progress, activity, "",
                          (double)(jobs->started - first - running) / count);
        int arrived = sigtimedwait(&jobs->held, NULL, &(struct timespec){0, WAIT_NS});
        ended_by = arrived > 0 && arrived != SIGCHLD ? arrived : 0;
    }
    progress_end(&progress);
    /* It is held, and so takes effect once the scratch folder is gone. */
    if (ended_by)
        raise(ended_by);
    return !ended_by || fail(error, ERROR_IO, "interrupted");
}

GBytes *job_read_output(const struct job *job)
{
    g_autoptr(GMappedFile) file =
        job && job->succeeded ? g_mapped_file_new(job->output ? job->output : job->log, false, NULL)
                              : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

char *job_complaint(const struct job *job)
{
    g_autofree char *log = NULL;
    g_file_get_contents(job->log, &log, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (strstr(*line, "error") || strstr(*line, "fatal"))
            return g_strdup(*line);
    return lines[0] ? g_strdup(lines[0])
                    : g_strdup_printf("%s failed without a message", job->argv[0]);
}
