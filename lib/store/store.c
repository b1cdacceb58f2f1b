#include "lib/store/store.h"

#include "lib/base/error.h"
#include "lib/store/migrate.h"

#define IDLE_READERS_MAX 8

struct store {
    char *path;
    /* SQLite up to 3.51.2 can corrupt a WAL database that two connections write to. */
    struct session *writer;
    GMutex writer_lock;
    GAsyncQueue *idle_readers;
};

static bool bring_up_to_date(struct store *store, GError **error)
{
    /* Closing the connection must not fold a refused database's WAL into it. */
    sqlite3 *connection = store->writer->connection;
    if (!session_check(store->writer, error))
        return false;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int version;
    if (!migrate_read_version(store->writer, &version, error))
        return false;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    sql_script(store->writer, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                              "PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768;"
                              "PRAGMA journal_size_limit = 67108864");
    if (!session_check(store->writer, error))
        return false;
    if (version == migrate_latest_version())
        return true;
    g_autoptr(session_t) session = store_write(store);
    migrate_apply(session, version, migrate_latest_version());
    return session_commit(session, error);
}

struct store *store_open(const char *path, bool create, GError **error)
{
    if (!create && !g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_null(error, ERROR_NOT_FOUND,
                         "there is no database at %s: ingest a build first, or name another with "
                         "--db or --server",
                         path);
    g_autoptr(store_t) store = g_new0(struct store, 1);
    /* Absolute, so that SQLite cannot take it for a URI or ":memory:". */
    store->path = g_canonicalize_filename(path, NULL);
    g_mutex_init(&store->writer_lock);
    store->idle_readers = g_async_queue_new_full((GDestroyNotify)session_disconnect);
    store->writer = session_connect(store->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    store->writer->store = store;
    store->writer->writes = true;
    if (!bring_up_to_date(store, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&store);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_async_queue_unref(store->idle_readers);
    session_disconnect(store->writer);
    g_mutex_clear(&store->writer_lock);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

struct session *store_read(struct store *store)
{
    struct session *session = g_async_queue_try_pop(store->idle_readers);
    if (!session) {
        session = session_connect(store->path, SQLITE_OPEN_READONLY);
        session->store = store;
    }
    sql_run(session, "BEGIN", "");
    return session;
}

struct session *store_write(struct store *store)
{
    g_mutex_lock(&store->writer_lock);
    sql_run(store->writer, "BEGIN IMMEDIATE", "");
    return store->writer;
}

bool session_check(const struct session *session, GError **error)
{
    return sql_check(session, error);
}

bool session_commit(struct session *session, GError **error)
{
    sql_run(session, "COMMIT", "");
    return session_check(session, error);
}

void session_refresh(struct session *session)
{
    sql_script(session, "COMMIT; BEGIN");
}

void session_use_own_caches(struct session *session)
{
    if (session->has_own_caches)
        return;
    session->has_own_caches = true;
    /* SQLite looks for a table among the temporary ones first, and puts an index with its table. */
    g_autoptr(GPtrArray) statements =
        sql_texts(session,
                  "SELECT replace(sql, 'CREATE TABLE', 'CREATE TEMP TABLE') || iif(type = 'table',"
                  " printf('; INSERT INTO temp.%s SELECT * FROM main.%s', name, name), '')"
                  " FROM sqlite_schema WHERE tbl_name GLOB 'derived_*'"
                  " AND type IN ('table', 'index') AND sql NOT NULL ORDER BY rowid",
                  "");
    sql_script(session, "PRAGMA temp_store = MEMORY");
    for (size_t i = 0; i < statements->len; i++)
        sql_script(session, statements->pdata[i]);
}

bool session_has_own_caches(const struct session *session)
{
    return session->has_own_caches;
}

void session_end(struct session *session)
{
    if (!session)
        return;
    struct store *store = session->store;
    if (session->connection && !sqlite3_get_autocommit(session->connection))
        sqlite3_exec(session->connection, "ROLLBACK", NULL, NULL, NULL);
    if (session->writes) {
        g_clear_error(&session->failure);
        g_mutex_unlock(&store->writer_lock);
    } else if (session->failure || session->has_own_caches ||
               g_async_queue_length(store->idle_readers) >= IDLE_READERS_MAX) {
        session_disconnect(session);
    } else {
        g_async_queue_push_front(store->idle_readers, session);
    }
}
