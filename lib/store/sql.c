#include "lib/store/sql.h"

#include "lib/base/error.h"
#include "lib/kernel/record.h"

#include <errno.h>

#define BUSY_TIMEOUT_MS 30000

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

struct session *session_connect(const char *path, int open_flags)
{
    struct session *session = g_new0(struct session, 1);
    session->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    if (sqlite3_open_v2(path, &session->connection, open_flags | SQLITE_OPEN_NOMUTEX, NULL)) {
        session_fail_from_sqlite(session);
        return session;
    }
    sqlite3_db_config(session->connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(session->connection, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
    sqlite3_busy_timeout(session->connection, BUSY_TIMEOUT_MS);
    return session;
}

void session_disconnect(struct session *session)
{
    g_hash_table_unref(session->statements);
    sqlite3_close(session->connection);
    g_clear_error(&session->failure);
    g_free(session);
}

/* When a commit fails, only the file itself remembers why. */
static int last_errno(sqlite3 *connection)
{
    int cause = 0;
    sqlite3_file *journal = NULL;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &journal);
    if (sqlite3_extended_errcode(connection) == SQLITE_IOERR_WRITE && journal && journal->pMethods)
        journal->pMethods->xFileControl(journal, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? cause : sqlite3_system_errno(connection);
}

void session_fail_from_sqlite(struct session *session)
{
    if (session->failure)
        return;
    int code = sqlite3_errcode(session->connection) & 0xff;
    int cause = code == SQLITE_IOERR ? last_errno(session->connection) : 0;
    if (code == SQLITE_CANTOPEN)
        cause = sqlite3_system_errno(session->connection);
    const char *message = sqlite3_errmsg(session->connection);
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        fail(&session->failure, ERROR_DISK_FULL,
             "the disk that holds the database is full; nothing was changed");
    else if (code == SQLITE_BUSY)
        fail(&session->failure, ERROR_BUSY, "another program is holding the database");
    else if (cause)
        fail(&session->failure, ERROR_IO, "database: %s (%s)", message, g_strerror(cause));
    else
        fail(&session->failure, ERROR_IO, "database: %s", message);
}

bool sql_check(const struct session *session, GError **error)
{
    if (session->failure)
        g_propagate_error(error, g_error_copy(session->failure));
    return !session->failure;
}

void session_fail_damaged(struct session *session, const char *what)
{
    if (!session->failure)
        fail(&session->failure, ERROR_IO, "the database is damaged (%s); restore a backup", what);
}

static sqlite3_stmt *prepared(struct session *session, const char *sql)
{
    if (session->failure)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(session->statements, sql);
    if (statement)
        return statement;
    if (sqlite3_prepare_v3(session->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                           NULL))
        session_fail_from_sqlite(session);
    else
        g_hash_table_insert(session->statements, (char *)sql, statement);
    return statement;
}

static struct query start(struct session *session, const char *sql, const char *types,
                          va_list *arguments)
{
    sqlite3_stmt *statement = prepared(session, sql);
    if (!statement)
        return (struct query){session, NULL};
    g_assert(!sqlite3_stmt_busy(statement));
    for (int index = 1; *types; types++, index++) {
        int status;
        if (*types == 't') {
            status = sqlite3_bind_text(statement, index, va_arg(*arguments, const char *), -1,
                                       SQLITE_STATIC);
        } else if (*types == 'b') {
            const void *bytes = va_arg(*arguments, const void *);
            status = sqlite3_bind_blob64(statement, index, bytes, va_arg(*arguments, size_t),
                                         SQLITE_STATIC);
        } else {
            int64_t value =
                *types == 'n' ? va_arg(*arguments, int32_t) : va_arg(*arguments, int64_t);
            bool null = (*types == 'n' && value == UNKNOWN) || (*types == 'r' && value == 0);
            status = null ? sqlite3_bind_null(statement, index)
                          : sqlite3_bind_int64(statement, index, value);
        }
        if (status)
            session_fail_from_sqlite(session);
    }
    return (struct query){session, statement};
}

/* Declares `query`, started with the enclosing function's variable arguments. */
#define START_QUERY(query)                                                                         \
    va_list arguments;                                                                             \
    va_start(arguments, types);                                                                    \
    struct query query = start(session, sql, types, &arguments);                                   \
    va_end(arguments)

struct query sql_query(struct session *session, const char *sql, const char *types, ...)
{
    START_QUERY(query);
    return query;
}

void sql_bind_last_numbers(struct query *query, const int32_t *numbers, int count)
{
    int first = sqlite3_bind_parameter_count(query->statement) - count + 1;
    for (int i = 0; query->statement && i < count; i++)
        if (numbers[i] == UNKNOWN)
            sqlite3_bind_null(query->statement, first + i);
        else
            sqlite3_bind_int(query->statement, first + i, numbers[i]);
}

bool sql_next(struct query *query)
{
    if (!query->statement || query->session->failure)
        return false;
    int status = sqlite3_step(query->statement);
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        session_fail_from_sqlite(query->session);
    sql_finish(query);
    return false;
}

void sql_finish(struct query *query)
{
    if (query->statement)
        sqlite3_reset(query->statement);
    query->statement = NULL;
}

int64_t sql_int(const struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

int32_t sql_number(const struct query *query, int column)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? UNKNOWN : sqlite3_value_int(value);
}

const void *sql_bytes(const struct query *query, int column, size_t *length)
{
    const void *bytes = sqlite3_column_blob(query->statement, column);
    *length = (size_t)sqlite3_column_bytes(query->statement, column);
    return bytes;
}

const char *sql_text(const struct query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

int64_t sql_run(struct session *session, const char *sql, const char *types, ...)
{
    START_QUERY(query);
    int64_t first = sql_next(&query) ? sql_int(&query, 0) : 0;
    while (sql_next(&query))
        continue;
    sql_finish(&query);
    return first;
}

GArray *sql_ints(struct session *session, const char *sql, const char *types, ...)
{
    START_QUERY(query);
    GArray *values = g_array_new(false, false, sizeof(int64_t));
    while (sql_next(&query)) {
        int64_t value = sql_int(&query, 0);
        g_array_append_val(values, value);
    }
    sql_finish(&query);
    return values;
}

GPtrArray *sql_texts(struct session *session, const char *sql, const char *types, ...)
{
    START_QUERY(query);
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    while (sql_next(&query))
        g_ptr_array_add(values, g_strdup(sql_text(&query, 0)));
    sql_finish(&query);
    return values;
}

void sql_script(struct session *session, const char *sql)
{
    if (!session->failure && sqlite3_exec(session->connection, sql, NULL, NULL, NULL))
        session_fail_from_sqlite(session);
}
