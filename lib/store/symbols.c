#include "lib/store/symbols.h"

#include "lib/base/hash.h"
#include "lib/store/ids.h"
#include "lib/store/sql.h"

#include <string.h>

/* Bounds the memory that demangled names take at once. */
#define NAMING_BATCH 20000

static int64_t find_symbol(struct session *session, int64_t project_id, const char *symbol)
{
    return sql_run(session,
                   "SELECT id FROM symbol WHERE project_id = ? AND digest = ? AND symbol = ?",
                   "iit", project_id, (int64_t)digest_text(symbol, 0), symbol);
}

static void add_to_batch(struct facts *batch, const char *symbol, int64_t id)
{
    struct record record = record_blank(RECORD_KERNEL);
    record.symbol = symbol;
    record.id = id;
    facts_add(batch, &record);
}

static bool insert_symbols(struct session *session, int64_t project_id, char **symbols,
                           size_t count, GHashTable *ids, GError **error)
{
    g_autoptr(facts_t) batch = facts_new();
    for (size_t i = 0; i < count; i++)
        add_to_batch(batch, symbols[i], 0);
    if (!kernel_names_assign(batch, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct kernel_name *name = facts_at(batch, RECORD_KERNEL, i)->name;
        sql_run(
            session,
            "INSERT INTO symbol (project_id, digest, key, family, short_name, symbol, signature)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            "iittttt", project_id, (int64_t)digest_text(symbols[i], 0), name->key, name->family,
            name->short_name, symbols[i], name->signature);
        g_hash_table_insert(ids, symbols[i],
                            ID_KEY(sqlite3_last_insert_rowid(session->connection)));
    }
    return true;
}

GHashTable *store_intern_symbols(struct session *session, int64_t project_id,
                                 const GPtrArray *records, GError **error)
{
    g_autoptr(GHashTable) ids = hash_table_of_text(NULL, NULL);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (size_t i = 0; i < records->len; i++) {
        char *symbol = (char *)((const struct record *)records->pdata[i])->symbol;
        if (!symbol || g_hash_table_contains(ids, symbol))
            continue;
        int64_t id = find_symbol(session, project_id, symbol);
        g_hash_table_insert(ids, symbol, ID_KEY(id));
        if (!id)
            g_ptr_array_add(missing, symbol);
    }
    for (size_t start = 0; start < missing->len; start += NAMING_BATCH)
        if (!session_check(session, error) ||
            !insert_symbols(session, project_id, (char **)missing->pdata + start,
                            MIN(NAMING_BATCH, missing->len - start), ids, error))
            return NULL;
    return g_steal_pointer(&ids);
}

int64_t store_intern_label(struct session *session, int64_t project_id, const char *kind,
                           const char *text)
{
    if (!text)
        return 0;
    int64_t id =
        sql_run(session, "SELECT id FROM label WHERE project_id = ? AND kind = ? AND text = ?",
                "itt", project_id, kind, text);
    return id ? id
              : sql_run(session,
                        "INSERT INTO label (project_id, kind, text) VALUES (?, ?, ?) RETURNING id",
                        "itt", project_id, kind, text);
}

GPtrArray *store_list_archs(struct session *session, int64_t project_id)
{
    return sql_texts(session,
                     "SELECT text FROM label WHERE project_id = ? AND kind = 'arch'"
                     " ORDER BY CAST(substr(text, 4) AS INTEGER), text",
                     "i", project_id);
}

#define SELECT_NAMES "SELECT id, signature, key, short_name, family, symbol FROM symbol"
#define IDS_BY_KEY_OR_FAMILY                                                                       \
    "SELECT id FROM symbol WHERE project_id = ?1 AND key = ?2 UNION"                               \
    " SELECT id FROM symbol WHERE project_id = ?1 AND family = ?2"

/* A row of SELECT_NAMES as a record, which points to `name`. */
static struct record record_of_row(const struct query *names, struct kernel_name *name)
{
    *name = (struct kernel_name){.signature = sql_text(names, 1),
                                 .key = sql_text(names, 2),
                                 .short_name = sql_text(names, 3),
                                 .family = sql_text(names, 4)};
    return (struct record){.symbol = sql_text(names, 5), .name = name};
}

/* `partial` may be NULL. */
static void match_names(struct query *names, const char *pattern, GArray *whole, GArray *partial)
{
    g_autoptr(search_t) search = search_new(pattern);
    while (sql_next(names)) {
        struct kernel_name name;
        struct record record = record_of_row(names, &name);
        if (kernel_name_matches(&record, pattern))
            ids_add(whole, sql_int(names, 0));
        else if (search_matches(search, &record))
            ids_add(partial, sql_int(names, 0));
    }
}

GArray *store_search_symbols(struct session *session, int64_t project_id,
                             const struct search *search, GHashTable *skipped_keys)
{
    GArray *ids = ids_new();
    g_auto(query_t) names =
        sql_query(session, SELECT_NAMES " NOT INDEXED WHERE project_id = ?", "i", project_id);
    while (sql_next(&names)) {
        struct kernel_name name;
        struct record record = record_of_row(&names, &name);
        if (!g_hash_table_contains(skipped_keys, name.key) && search_matches(search, &record))
            ids_add(ids, sql_int(&names, 0));
    }
    return ids;
}

GArray *store_find_symbols(struct session *session, int64_t project_id, const char *pattern)
{
    g_autoptr(GArray) whole = sql_ints(session, IDS_BY_KEY_OR_FAMILY, "it", project_id, pattern);
    g_autoptr(GArray) partial = ids_new();
    if (!whole->len) {
        g_auto(query_t) names =
            sql_query(session, SELECT_NAMES " NOT INDEXED WHERE project_id = ?", "i", project_id);
        match_names(&names, pattern, whole, partial);
    }
    return whole->len ? g_steal_pointer(&whole) : g_steal_pointer(&partial);
}

/* Returns the last id done, 0 when there is none left, or -1. */
static int64_t rename_batch(struct session *session, int64_t after_id, GError **error)
{
    g_autoptr(facts_t) batch = facts_new();
    g_auto(query_t) query =
        sql_query(session, "SELECT id, symbol FROM symbol WHERE id > ? ORDER BY id LIMIT ?", "in",
                  after_id, NAMING_BATCH);
    while (sql_next(&query))
        add_to_batch(batch, facts_text(batch, sql_text(&query, 1), -1), sql_int(&query, 0));
    if (!kernel_names_assign(batch, error))
        return -1;
    int64_t last_id = 0;
    for (size_t i = 0; i < facts_count(batch, RECORD_KERNEL); i++) {
        const struct record *record = facts_at(batch, RECORD_KERNEL, i);
        const struct kernel_name *name = record->name;
        sql_run(session,
                "UPDATE symbol SET key = ?, family = ?, short_name = ?, signature = ? WHERE id = ?",
                "tttti", name->key, name->family, name->short_name, name->signature, record->id);
        last_id = record->id;
    }
    return last_id;
}

bool store_refresh_names(struct store *store, GError **error)
{
    g_autoptr(session_t) session = store_write(store);
    if (sql_run(session, "SELECT value FROM setting WHERE name = 'naming_version'", "") ==
        NAMING_VERSION)
        return true;
    int64_t done_id = 0;
    do
        done_id = rename_batch(session, done_id, error);
    while (done_id > 0);
    sql_run(session, "REPLACE INTO setting VALUES ('naming_version', ?)", "n", NAMING_VERSION);
    return done_id == 0 && session_commit(session, error);
}

void store_delete_unused_symbols(struct session *session, int64_t project_id)
{
    sql_run(session,
            "DELETE FROM symbol WHERE project_id = ?"
            " AND NOT EXISTS (SELECT 1 FROM record WHERE symbol_id = symbol.id)"
            " AND id NOT IN (SELECT symbol_id FROM triage)",
            "i", project_id);
}
