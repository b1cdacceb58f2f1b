/* Runs a compiler or a build so that it cannot tell it is watched: it inherits descriptors and
 * signal settings, and writes to a terminal if the caller does. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct process_request {
    char **argv;
    char **environment;  /* NULL: the caller's */
    const char *folder;  /* NULL: the caller's */
    bool capture_stdout; /* stderr is always captured */
    bool unattended;     /* no input, no terminal, and one stream for all output */
    /* Gets output as it comes. Two streams that lead to one place arrive as STDOUT_FILENO, in the
     * order in which they were written. */
    void (*on_output)(int stream, const char *bytes, size_t length, void *data);
    void *data;
};

struct process_result {
    int wait_status;
    int interrupted_by; /* a signal that asked the caller to stop, and was passed on; or 0 */
};

/* A program that cannot be started ends with 126 or 127, as in a shell. Fails only if no process
 * can be made. */
bool process_run(const struct process_request *request, struct process_result *result,
                 GError **error);

/* Becomes the program. Returns a shell's exit status if it cannot. */
int process_replace(char **argv);

/* Returns the exit status in `wait_status`, or dies of the signal in it. */
int process_end_like(int wait_status);
/* Dies of the signal; returns a shell's status for it if that does not happen. */
int process_raise(int signal_number);
