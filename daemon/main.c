/* ptxtrackd: serves one database until SIGTERM or SIGINT. */
#include "daemon/access.h"
#include "daemon/deadlines.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "daemon/service_life.h"
#include "lib/api/lock.h"
#include "lib/base/error.h"

#include <curl/curl.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define EXIT_ERROR 2
#define GRACE_SECONDS 80 /* systemd waits for 90 */

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

/* True if a signal to stop came in that time. */
static bool keep_watch(struct service *service, long milliseconds)
{
    deadlines_enforce(service->deadlines);
    sigset_t signals = stop_signals();
    struct timespec time = {.tv_nsec = milliseconds * 1000000};
    return sigtimedwait(&signals, NULL, &time) > 0;
}

static void finish_requests(struct service *service)
{
    log_line("stopping, with %d requests in flight",
             g_atomic_int_get(&service->requests_in_flight));
    g_autoptr(GTimer) timer = g_timer_new();
    while (g_atomic_int_get(&service->requests_in_flight) > 0 &&
           g_timer_elapsed(timer, NULL) < GRACE_SECONDS)
        keep_watch(service, 10);
}

static void announce(const struct settings *settings, const struct listener *listener)
{
    log_line("ptxtrackd " PACKAGE_VERSION " serves %s", settings->database);
    g_autofree char *database = g_shell_quote(settings->database);
    log_line("%s a token to %s. To make one: ptxtrack token create NAME --access write --db %s",
             access_trusts_own_user(settings, listener) ? "other users need" : "everyone needs",
             settings->public_read ? "write" : "read or write", database);
    if (!listener->loopback && !listener->tls)
        log_line("tokens cross the network unencrypted: use --tls-cert and --tls-key, or a proxy");
    printf("listening on %s\n", listener->url);
    fflush(stdout);
}

/* A command or an earlier release may have made the database, which anyone could then read. */
static void close_to_other_users(const char *database)
{
    static const char *const endings[] = {"", "-wal", "-shm"};
    g_autofree char *resolved = realpath(database, NULL);
    for (size_t i = 0; resolved && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(resolved, endings[i], NULL);
        struct stat status;
        if (stat(path, &status) == 0 && (status.st_mode & S_IRWXO) &&
            chmod(path, status.st_mode & (S_IRWXU | S_IRWXG)) != 0)
            log_line("other users can read %s without a token: %s", path, g_strerror(errno));
    }
}

static bool serve(const struct settings *settings, GError **error)
{
    g_autoptr(database_lock_t) lock = database_lock_acquire(settings->database, error);
    if (!lock)
        return false;
    if (lock->daemon_url)
        return fail(error, ERROR_CONFLICT, "another ptxtrackd serves %s", settings->database);
    g_autoptr(listener_t) listener =
        listener_open(settings->listen, settings->tls_key != NULL, error);
    g_autoptr(listener_t) local_listener = listener ? listener_open_local(error) : NULL;
    if (!local_listener)
        return false;

    /* Threads inherit this, which leaves the signals to keep_watch. */
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    const char *base_url = settings->public_url ? settings->public_url : listener->url;
    g_autoptr(service_t) service = service_open(settings, base_url, error);
    if (service)
        close_to_other_users(settings->database);
    g_autoptr(server_t) server = service ? server_start(service, listener, error) : NULL;
    g_autoptr(server_t) local_server = server ? server_start(service, local_listener, error) : NULL;
    if (!local_server ||
        !database_lock_announce(lock, local_listener->url, service->local_token, error))
        return false;
    announce(settings, listener);

    while (!keep_watch(service, 250))
        continue;
    g_atomic_int_set(&service->stopping, true);
    database_lock_withdraw(lock);
    server_quiesce(server);
    server_quiesce(local_server);
    finish_requests(service);
    return true;
}

/* The usual soft limit of 1,024 would undercut a raised --max-connections. */
static void allow_more_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

int main(G_GNUC_UNUSED int count, char **arguments)
{
    setlocale(LC_CTYPE, "");
    /* Both then show as a failed write, which the request reports. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    allow_more_files();
    /* Or other users could read from the database's file what they are refused over HTTP. */
    umask(umask(0) | S_IRWXO);
    json_object_seed(0);
    curl_global_init(CURL_GLOBAL_DEFAULT);

    g_auto(settings_t) settings = {0};
    g_autoptr(GError) error = NULL;
    if (settings_read(&settings, arguments, &error)) {
        if (settings.show_version)
            puts("ptxtrackd " PACKAGE_VERSION);
        else
            serve(&settings, &error);
    }
    curl_global_cleanup();
    if (error)
        fprintf(stderr, "ptxtrackd: %s\n", error->message);
    return error ? EXIT_ERROR : EXIT_SUCCESS;
}
