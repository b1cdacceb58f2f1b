/* Statements. For lib/store only. */
#pragma once
#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct session {
    sqlite3 *connection;
    GHashTable *statements; /* prepared, by the address of their text */
    GError *failure;
    struct store *store;
    bool writes;
    bool has_own_caches;
};

/* A connection outside any transaction. Failing to open it is its sticky failure. */
struct session *session_connect(const char *path, int open_flags);
void session_disconnect(struct session *session);
/* Makes SQLite's last error, or the given damage, the session's failure. */
void session_fail_from_sqlite(struct session *session);
void session_fail_damaged(struct session *session, const char *what);
/* False, with a copy of its failure, if the session has one. */
bool sql_check(const struct session *session, GError **error);

struct query {
    struct session *session;
    sqlite3_stmt *statement; /* NULL after a failure */
};

/* `sql` must live as long as the program, and not be already running. `types` has a letter per
 * argument: `i` an int64_t; `r` an int64_t row id, 0 for NULL; `n` an int32_t, UNKNOWN for NULL;
 * `t` a string or NULL; `b` bytes or NULL, and their size_t length. Those must outlive the query.
 */
struct query sql_query(struct session *session, const char *sql, const char *types, ...);
/* Gives the last parameters their values, as `n` does, where the call above left them out. */
void sql_bind_last_numbers(struct query *query, const int32_t *numbers, int count);
bool sql_next(struct query *query);
void sql_finish(struct query *query);
typedef struct query query_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(query_t, sql_finish)

/* Columns of the current row. NULL reads as 0, UNKNOWN and NULL. Text lasts until the next row. */
int64_t sql_int(const struct query *query, int column);
int32_t sql_number(const struct query *query, int column);
const char *sql_text(const struct query *query, int column);
const void *sql_bytes(const struct query *query, int column, size_t *length);

/* Runs a statement to its end. Returns the first column of its first row, or 0. */
int64_t sql_run(struct session *session, const char *sql, const char *types, ...);
/* The first column of every row: as int64_t, or as strings that the array owns. */
GArray *sql_ints(struct session *session, const char *sql, const char *types, ...);
GPtrArray *sql_texts(struct session *session, const char *sql, const char *types, ...);
/* Runs statements that take no arguments. */
void sql_script(struct session *session, const char *sql);
