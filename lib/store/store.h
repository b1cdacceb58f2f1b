/* The database: one writing connection, shared under a mutex, and a pool of reading ones. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct store;

/* A transaction on one connection. Its first failure sticks: later statements do nothing and
 * return no rows, and session_check or session_commit reports it. Store functions therefore take
 * no GError, and what they return means nothing until one of those two has succeeded. */
struct session;

/* Migrates an older database. Refuses, untouched, a newer one or another program's. */
struct store *store_open(const char *path, bool create, GError **error);
void store_close(struct store *store);
typedef struct store store_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store_t, store_close)

const char *store_path(const struct store *store);

/* A snapshot. Never waits for the writer. */
struct session *store_read(struct store *store);
/* Waits for this process's other writers. */
struct session *store_write(struct store *store);

bool session_check(const struct session *session, GError **error);
/* Durable when it returns. Only session_end may follow. */
bool session_commit(struct session *session, GError **error);
/* Moves a reading session on to the latest snapshot. */
void session_refresh(struct session *session);
/* Gives a reading session a copy of the derived_* tables, in memory, which it may write to. It
 * can then derive what it needs on a full disk. */
void session_use_own_caches(struct session *session);
bool session_has_own_caches(const struct session *session);
/* Rolls back whatever is not committed. */
void session_end(struct session *session);
typedef struct session session_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(session_t, session_end)
