#include "cli/process.h"

#include "lib/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL_BASE 128
/* Another thread, such as an idle one of a pool, may take the SIGCHLD that would end the wait. */
#define CHILD_CHECK_MS 200
#define CHUNK_BYTES 65536
/* More than a pipe holds: a daemon that the child left behind may go on writing for ever. */
#define CHUNKS_AFTER_EXIT 512

struct channel {
    int stream;
    int ours;
    int theirs;
};

struct watch {
    const struct process_request *request;
    struct channel channels[2];
    int channel_count;
    bool merged;
    int signals;
    sigset_t old_mask;
    struct sigaction old_child_action;
};

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool open_terminal(struct channel *channel)
{
    channel->ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (channel->ours >= 0 && unlockpt(channel->ours) == 0)
        channel->theirs = open(ptsname(channel->ours), O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios settings;
    if (channel->theirs < 0 || tcgetattr(channel->theirs, &settings) != 0) {
        close_once(&channel->ours);
        close_once(&channel->theirs);
        return false;
    }
    /* The real terminal adds the carriage returns. */
    settings.c_oflag &= ~(tcflag_t)OPOST;
    tcsetattr(channel->theirs, TCSANOW, &settings);
    struct winsize size;
    if (ioctl(channel->stream, TIOCGWINSZ, &size) == 0)
        ioctl(channel->theirs, TIOCSWINSZ, &size);
    return true;
}

static bool add_channel(struct watch *watch, int stream)
{
    struct channel *channel = &watch->channels[watch->channel_count++];
    *channel = (struct channel){stream, -1, -1};
    if (watch->request->unattended || !isatty(stream) || !open_terminal(channel)) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return false;
        *channel = (struct channel){stream, ends[0], ends[1]};
    }
    return fcntl(channel->ours, F_SETFL, O_NONBLOCK) == 0;
}

static bool streams_lead_to_one_place(void)
{
    struct stat out;
    struct stat err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static bool watch_start(struct watch *watch)
{
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGCHLD);
    sigaddset(&mask, SIGPIPE);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        struct sigaction action;
        if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&mask, passed_on[i]);
    }
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &watch->old_child_action);
    sigprocmask(SIG_BLOCK, &mask, &watch->old_mask);
    watch->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);

    const struct process_request *request = watch->request;
    watch->merged = request->unattended || (request->capture_stdout && streams_lead_to_one_place());
    return watch->signals >= 0 &&
           (!(request->capture_stdout || watch->merged) || add_channel(watch, STDOUT_FILENO)) &&
           (watch->merged || add_channel(watch, STDERR_FILENO));
}

static void watch_end(struct watch *watch)
{
    for (int i = 0; i < watch->channel_count; i++) {
        close_once(&watch->channels[i].ours);
        close_once(&watch->channels[i].theirs);
    }
    close_once(&watch->signals);
    sigaction(SIGCHLD, &watch->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
}

int process_replace(char **argv)
{
    execvp(argv[0], argv);
    int cause = errno;
    dprintf(STDERR_FILENO, "ptxtrack: cannot run %s: %s\n", argv[0], g_strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

static G_GNUC_NORETURN void become_child(const struct watch *watch)
{
    const struct process_request *request = watch->request;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigaction(SIGCHLD, &watch->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
    for (int i = 0; i < watch->channel_count; i++)
        dup2(watch->channels[i].theirs, watch->channels[i].stream);
    if (watch->merged)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    int nothing = request->unattended ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    if (request->folder && chdir(request->folder) != 0) {
        dprintf(STDERR_FILENO, "ptxtrack: cannot enter %s: %s\n", request->folder,
                g_strerror(errno));
        _exit(STATUS_NOT_EXECUTABLE);
    }
    if (request->environment)
        environ = request->environment;
    _exit(process_replace(request->argv));
}

/* Returns whether there was anything. */
static bool relay(const struct watch *watch, struct channel *channel)
{
    if (channel->ours < 0)
        return false;
    char bytes[CHUNK_BYTES];
    ssize_t length = read(channel->ours, bytes, sizeof bytes);
    if (length > 0)
        watch->request->on_output(channel->stream, bytes, (size_t)length, watch->request->data);
    else if (length == 0 || errno != EAGAIN)
        close_once(&channel->ours);
    return length > 0;
}

/* `child` is 0 once it has ended. */
static void take_signals(const struct watch *watch, pid_t child, struct process_result *result)
{
    struct signalfd_siginfo arrived;
    while (read(watch->signals, &arrived, sizeof arrived) == sizeof arrived) {
        if (arrived.ssi_signo == SIGCHLD || arrived.ssi_signo == SIGPIPE)
            continue;
        result->interrupted_by = (int)arrived.ssi_signo;
        /* What a terminal sends reaches the child as well. */
        if (child && arrived.ssi_code != SI_KERNEL)
            kill(child, (int)arrived.ssi_signo);
    }
}

static void follow(struct watch *watch, pid_t child, struct process_result *result)
{
    while (waitpid(child, &result->wait_status, WNOHANG) == 0) {
        struct pollfd waits[3] = {{watch->signals, POLLIN}};
        for (int i = 0; i < watch->channel_count; i++)
            waits[i + 1] = (struct pollfd){watch->channels[i].ours, POLLIN};
        poll(waits, watch->channel_count + 1, CHILD_CHECK_MS);
        take_signals(watch, child, result);
        for (int i = 0; i < watch->channel_count; i++)
            relay(watch, &watch->channels[i]);
    }
    for (int i = 0; i < watch->channel_count; i++)
        for (int chunk = 0; chunk < CHUNKS_AFTER_EXIT && relay(watch, &watch->channels[i]); chunk++)
            continue;
    take_signals(watch, 0, result);
}

bool process_run(const struct process_request *request, struct process_result *result,
                 GError **error)
{
    *result = (struct process_result){0};
    struct watch watch = {.request = request};
    fflush(NULL);
    pid_t child = watch_start(&watch) ? fork() : -1;
    if (child == 0)
        become_child(&watch);
    if (child < 0)
        fail(error, ERROR_IO, "cannot start %s: %s", request->argv[0], g_strerror(errno));
    for (int i = 0; i < watch.channel_count; i++)
        close_once(&watch.channels[i].theirs);
    if (child > 0)
        follow(&watch, child, result);
    watch_end(&watch);
    return child > 0;
}

int process_raise(int signal_number)
{
    /* A core file of ours would replace the child's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fflush(NULL);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
    return STATUS_SIGNAL_BASE + signal_number;
}

int process_end_like(int wait_status)
{
    return WIFSIGNALED(wait_status) ? process_raise(WTERMSIG(wait_status))
                                    : WEXITSTATUS(wait_status);
}
