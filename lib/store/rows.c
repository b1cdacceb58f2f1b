#include "lib/store/rows.h"

#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/store/ids.h"
#include "lib/store/row_columns.h"
#include "lib/store/sql.h"

/* Stepping over this many rows costs about as much as one search. */
#define SCAN_GAP_MAX 4

enum column {
    COLUMN_ID,
    COLUMN_KIND,
    COLUMN_SYMBOL,
    COLUMN_ARCH,
    COLUMN_SOURCE,
    COLUMN_SHARD,
    COLUMN_FLAGS,
    COLUMN_BANK_ZERO,
    COLUMN_OTHER_BANKS,
    COLUMN_DETAIL,
    COLUMN_CODE,
    COLUMN_CODE_PATCH,
    COLUMN_FIRST_METRIC,
};

static void *make_select(G_GNUC_UNUSED void *unused)
{
    GString *sql = g_string_new("SELECT r.id, kind, symbol_id, arch_id, source_id, shard_id, flags,"
                                " cmem0, cmem_other, detail, code, code_patch");
    for (enum metric metric = 0; metric < METRIC_STORED_COUNT; metric++)
        g_string_append_printf(sql, ", %s", metric_info(metric)->id);
    g_string_append(sql, " FROM record r CROSS JOIN figures f ON f.id = ifnull(figures_id, r.id)"
                         " WHERE r.id >= ? ORDER BY r.id");
    return g_string_free(sql, false);
}

/* Moves a query of the rows from some id upward to the row `id`. `*at` is where it stands. */
static bool seek(struct query *query, const char *sql, int64_t *at, int64_t id)
{
    if (!query->statement || id - *at > SCAN_GAP_MAX) {
        sql_finish(query);
        *query = sql_query(query->session, sql, "i", id);
    }
    while (sql_next(query) && (*at = sql_int(query, 0)) < id)
        continue;
    if (*at != id)
        session_fail_damaged(query->session, "a record is missing");
    return session_check(query->session, NULL);
}

uint64_t *store_load_fingerprints(struct session *session, const GArray *ids)
{
    static const char sql[] = "SELECT id, digest FROM record WHERE id >= ? ORDER BY id";
    uint64_t *fingerprints = g_new0(uint64_t, ids->len + 1);
    g_auto(query_t) query = {session};
    int64_t at = 0;
    for (size_t i = 0; i < ids->len && seek(&query, sql, &at, ids_at(ids, i)); i++)
        fingerprints[i] = (uint64_t)sql_int(&query, 1);
    return fingerprints;
}

struct named_symbol {
    struct kernel_name name;
    const char *symbol;
};

struct loader {
    struct session *session;
    struct facts *facts;
    GHashTable *labels;  /* id to text */
    GHashTable *symbols; /* id to an element of `named` */
    struct named_symbol *named;
    record_filter *wanted;
    void *data;
};

static const char *load_label(struct loader *loader, int64_t id)
{
    const char *text = id ? g_hash_table_lookup(loader->labels, ID_KEY(id)) : NULL;
    if (!id || text)
        return text;
    g_auto(query_t) query =
        sql_query(loader->session, "SELECT text FROM label WHERE id = ?", "i", id);
    text = sql_next(&query) ? facts_label(loader->facts, sql_text(&query, 0)) : NULL;
    g_hash_table_insert(loader->labels, ID_KEY(id), (char *)text);
    return text;
}

static const struct named_symbol *load_symbol(struct loader *loader, int64_t id)
{
    struct named_symbol *named = id ? g_hash_table_lookup(loader->symbols, ID_KEY(id)) : NULL;
    if (!id || named)
        return named;
    g_auto(query_t) query = sql_query(
        loader->session,
        "SELECT key, family, short_name, symbol, signature FROM symbol WHERE id = ?", "i", id);
    if (!sql_next(&query)) {
        session_fail_damaged(loader->session, "a symbol is missing");
        return NULL;
    }
    named = &loader->named[g_hash_table_size(loader->symbols)];
    const char **texts[] = {&named->name.key, &named->name.family, &named->name.short_name,
                            &named->symbol, &named->name.signature};
    for (int column = 0; column < (int)G_N_ELEMENTS(texts); column++)
        *texts[column] = facts_text(loader->facts, sql_text(&query, column), -1);
    g_hash_table_insert(loader->symbols, ID_KEY(id), named);
    return named;
}

/* False if it is damaged. */
static bool load_code(const struct query *row, struct facts *facts, struct record *record)
{
    size_t length, patch_length;
    const void *code = sql_bytes(row, COLUMN_CODE, &length);
    const void *patch = sql_bytes(row, COLUMN_CODE_PATCH, &patch_length);
    record->code = patch ? code_from_patch(facts, code, length, patch, patch_length)
                         : code_from_bytes(facts, code, length);
    return record->code || (!code && !patch);
}

static void load_row(struct loader *loader, const struct query *row)
{
    int32_t kind = sql_number(row, COLUMN_KIND);
    struct record record = {
        .id = sql_int(row, COLUMN_ID),
        .kind = kind,
        .arch = load_label(loader, sql_int(row, COLUMN_ARCH)),
        .source = load_label(loader, sql_int(row, COLUMN_SOURCE)),
        .shard = load_label(loader, sql_int(row, COLUMN_SHARD)),
        .detail = row_decode_detail(sql_text(row, COLUMN_DETAIL), loader->facts),
    };
    if (kind == UNKNOWN || !load_code(row, loader->facts, &record) ||
        (kind == RECORD_DIAGNOSTIC && !(record.detail && record.detail->message))) {
        session_fail_damaged(loader->session, "a record is malformed");
        return;
    }
    int32_t bank_zero = sql_number(row, COLUMN_BANK_ZERO);
    if (bank_zero != UNKNOWN)
        cmem_set(&record.cmem, 0, bank_zero);
    row_decode_other_banks(sql_text(row, COLUMN_OTHER_BANKS), &record.cmem);
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        record.metrics[metric] = sql_number(row, COLUMN_FIRST_METRIC + metric);
    row_unpack_flags(sql_int(row, COLUMN_FLAGS), &record);
    if (loader->wanted && !loader->wanted(&record, loader->data))
        return;
    const struct named_symbol *named = load_symbol(loader, sql_int(row, COLUMN_SYMBOL));
    record.symbol = named ? named->symbol : NULL;
    record.name = named ? &named->name : NULL;
    facts_add(loader->facts, &record);
}

void store_load_records(struct session *session, const GArray *ids, struct facts *facts)
{
    store_load_records_if(session, ids, NULL, NULL, facts);
}

void store_load_records_if(struct session *session, const GArray *ids, record_filter *wanted,
                           void *data, struct facts *facts)
{
    static GOnce once = G_ONCE_INIT;
    const char *sql = g_once(&once, make_select, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
    struct loader loader = {session, facts, labels, symbols, g_new(struct named_symbol, ids->len),
                            wanted,  data};
    facts_own(facts, loader.named, g_free);
    g_auto(query_t) query = {session};
    int64_t at = 0;
    for (size_t i = 0; i < ids->len && seek(&query, sql, &at, ids_at(ids, i)); i++)
        load_row(&loader, &query);
}

const struct record *store_load_record(struct session *session, int64_t id, struct facts *facts)
{
    g_autoptr(GArray) ids = ids_new();
    if (id)
        ids_add(ids, id);
    store_load_records(session, ids, facts);
    for (int kind = 0; id && kind < RECORD_KIND_COUNT; kind++) {
        size_t count = facts_count(facts, kind);
        if (count && facts_at(facts, kind, count - 1)->id == id)
            return facts_at(facts, kind, count - 1);
    }
    return NULL;
}

int64_t store_record_symbol_id(struct session *session, int64_t record_id)
{
    return sql_run(session, "SELECT symbol_id FROM record WHERE id = ?", "i", record_id);
}

GArray *store_ids_of(const struct facts *facts)
{
    GArray *ids = ids_new();
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++)
            ids_add(ids, facts_at(facts, kind, i)->id);
    ids_sort(ids);
    return ids;
}
