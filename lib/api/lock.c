#include "lib/api/lock.h"

#include "lib/base/error.h"
#include "lib/base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MICROSECONDS 10000

char *database_default_path(void)
{
    return g_build_filename(g_get_user_data_dir(), "ptxtrack", "ptxtrack.db", NULL);
}

/* The file holds an admin token, so it is for exactly those who may write the database. A command
 * run as root must not leave a file that the daemon's user cannot open. */
static void match_owner(int fd, const char *database_path, const char *folder)
{
    struct stat owner;
    bool exists = stat(database_path, &owner) == 0;
    if (!exists && (stat(folder, &owner) != 0 || (owner.st_mode & S_ISVTX)))
        return;
    if (fchown(fd, geteuid() == 0 ? owner.st_uid : (uid_t)-1, owner.st_gid) == 0)
        fchmod(fd, exists && (owner.st_mode & S_IWGRP) ? 0660 : 0600);
}

static char *lock_path(const struct database_lock *lock)
{
    return g_strconcat(lock->database, "-lock", NULL);
}

static int open_lock_file(struct database_lock *lock, GError **error)
{
    const char *database = lock->database;
    g_autofree char *folder = g_path_get_dirname(database);
    g_autofree char *path = lock_path(lock);
    g_autofree char *above = g_strdup(folder);
    while (!g_file_test(above, G_FILE_TEST_EXISTS)) {
        g_free(lock->new_folder);
        lock->new_folder = above;
        above = g_path_get_dirname(above);
    }
    if (g_mkdir_with_parents(folder, 0700) != 0) {
        fail(error, ERROR_IO, "cannot create %s: %s", folder, g_strerror(errno));
        return -1;
    }
    int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0600);
    if (fd >= 0)
        match_owner(fd, database, folder);
    else if (errno == EEXIST)
        fd = open(path, flags);
    if (fd < 0)
        fail(error, ERROR_IO, "cannot open %s: %s%s", path, g_strerror(errno),
             errno == EACCES ? "; run as the database's owner, or use --server" : "");
    return fd;
}

/* A daemon that was killed leaves its text behind. The text counts only while its writer also holds
 * a record lock, which ends with that process and which its children do not inherit. */
static bool read_announcement(struct database_lock *lock)
{
    struct flock probe = {.l_type = F_WRLCK};
    if (fcntl(lock->fd, F_GETLK, &probe) != 0 || probe.l_type == F_UNLCK)
        return false;
    char text[1024];
    ssize_t length = pread(lock->fd, text, sizeof text, 0);
    g_autoptr(json_t) announcement = json_loadb(text, MAX(length, 0), 0, NULL);
    if (!announcement)
        return false;
    lock->daemon_url = g_strdup(json_get_text(announcement, "url"));
    lock->daemon_token = g_strdup(json_get_text(announcement, "token"));
    return lock->daemon_url != NULL;
}

/* Leaves the lock's file closed if a daemon holds it. */
static bool wait_for_lock(struct database_lock *lock, GError **error)
{
    while (flock(lock->fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return fail(error, ERROR_IO, "cannot lock %s: %s", lock->database, g_strerror(errno));
        if (read_announcement(lock)) {
            close(lock->fd);
            lock->fd = -1;
            break;
        }
        g_usleep(POLL_MICROSECONDS);
    }
    return true;
}

struct database_lock *database_lock_acquire(const char *database_path, GError **error)
{
    g_autoptr(database_lock_t) lock = g_new0(struct database_lock, 1);
    g_autofree char *resolved = realpath(database_path, NULL);
    lock->database = g_canonicalize_filename(resolved ? resolved : database_path, NULL);
    while (true) {
        lock->fd = open_lock_file(lock, error);
        if (lock->fd < 0 || !wait_for_lock(lock, error))
            return NULL;
        /* The holder before may have removed the file, and then locking it keeps nobody out. */
        struct stat file;
        if (lock->daemon_url || fstat(lock->fd, &file) != 0 || file.st_nlink > 0)
            break;
        close(lock->fd);
    }
    lock->database_is_new = !lock->daemon_url && !g_file_test(lock->database, G_FILE_TEST_EXISTS);
    return g_steal_pointer(&lock);
}

bool database_lock_announce(struct database_lock *lock, const char *url, const char *token,
                            GError **error)
{
    g_autoptr(json_t) announcement =
        json_pack("{ss ss si}", "url", url, "token", token, "pid", (int)getpid());
    g_autofree char *text = json_dumps(announcement, 0);
    ssize_t length = (ssize_t)strlen(text);
    struct flock alive = {.l_type = F_WRLCK};
    /* Overwriting needs no new block, so a daemon can restart on a full disk. */
    if (pwrite(lock->fd, text, length, 0) != length || ftruncate(lock->fd, length) != 0 ||
        fcntl(lock->fd, F_SETLK, &alive) != 0)
        return fail(error, ERROR_IO, "cannot write the database's lock file: %s",
                    g_strerror(errno));
    return true;
}

void database_lock_withdraw(struct database_lock *lock)
{
    struct flock gone = {.l_type = F_UNLCK};
    fcntl(lock->fd, F_SETLK, &gone);
}

static void remove_traces(const struct database_lock *lock)
{
    g_autofree char *path = lock_path(lock);
    unlink(path);
    do
        *strrchr(path, '/') = '\0';
    while (lock->new_folder && strlen(path) >= strlen(lock->new_folder) && rmdir(path) == 0);
}

void database_lock_release(struct database_lock *lock)
{
    if (!lock)
        return;
    if (lock->database_is_new && !g_file_test(lock->database, G_FILE_TEST_EXISTS))
        remove_traces(lock);
    if (lock->fd >= 0)
        close(lock->fd);
    g_free(lock->database);
    g_free(lock->new_folder);
    g_free(lock->daemon_url);
    g_free(lock->daemon_token);
    g_free(lock);
}
