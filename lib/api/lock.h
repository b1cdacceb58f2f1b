/* One process uses a database at a time. The lock is a flock on DATABASE-lock; a daemon writes
 * into that file how a CLI on the same machine reaches it. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* A daemon's local address is this, then the name of an abstract Unix socket. */
#define LOCAL_URL_PREFIX "unix:@"

struct database_lock {
    int fd;               /* -1 when a daemon holds the lock */
    char *daemon_url;     /* set when a daemon holds the lock; for remote_call, not for a browser */
    char *daemon_token;   /* an admin token that lasts as long as that daemon */
    bool database_is_new; /* it did not exist when the lock was taken */
    char *database;
    char *new_folder; /* the topmost folder that had to be made, or NULL */
};

/* The database in the user's data directory. */
char *database_default_path(void);

/* Takes the lock, or finds the daemon that holds it. Waits while another CLI holds it. Creates the
 * database's folder. */
struct database_lock *database_lock_acquire(const char *database_path, GError **error);
/* For the daemon, once it listens. */
bool database_lock_announce(struct database_lock *lock, const char *url, const char *token,
                            GError **error);
/* For a daemon that is stopping: others wait for the lock instead of calling it. */
void database_lock_withdraw(struct database_lock *lock);
/* If there is still no database, the lock file and the folders made for it go too. */
void database_lock_release(struct database_lock *lock);
typedef struct database_lock database_lock_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(database_lock_t, database_lock_release)
