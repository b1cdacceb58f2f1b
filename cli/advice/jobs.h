/* Runs compilers side by side, in a scratch folder that goes away even after Ctrl-C. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct job {
    char **argv;
    char **environment; /* NULL: this process's */
    const char *folder; /* NULL: the scratch folder */
    char *output;       /* the file that it is to write, if any */
    /* Set by running it. */
    char *log; /* the path of all that it printed */
    bool succeeded;
    GPid pid;
};

/* Signals that would end the process wait until this is freed. */
struct jobs *jobs_new(GError **error);
void jobs_free(struct jobs *jobs);
typedef struct jobs jobs_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(jobs_t, jobs_free)

/* A new path in the scratch folder. Free it. */
char *jobs_path(struct jobs *jobs, const char *suffix);
/* Writes a file at such a path, and returns that. */
char *jobs_write(struct jobs *jobs, const char *suffix, const void *bytes, size_t length,
                 GError **error);

/* Takes over what `job` points to, but its folder. The result lives as long as `jobs`. */
const struct job *jobs_add(struct jobs *jobs, struct job job);

/* Runs those that were added since the last call, one on each core, and shows `activity` with the
 * progress on stderr. A job that fails is no error; an interruption is. */
bool jobs_run(struct jobs *jobs, const char *activity, GError **error);

/* Its output file, or else what it printed. NULL if it failed, or if `job` is NULL. */
GBytes *job_read_output(const struct job *job);

/* The first error that a failed job printed. Free it. */
char *job_complaint(const struct job *job);
