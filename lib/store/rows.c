#include "lib/store/rows.h"

#include "lib/base/hash.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/store/ids.h"
#include "lib/store/sql.h"

#include <stdlib.h>

/* Stepping over this many rows costs about as much as one search. */
#define SCAN_GAP_MAX 6

enum {
    FLAG_AMBIGUOUS = 1,
    FLAG_CARRIED = 2,
    FLAG_TOOL_SHIFT = 2,
    FLAG_TOOL_MASK = 3,
    /* `object_read` is stored as its difference from having a code size. The two were equal in
     * format 1, whose rows and fingerprints thus stay right. */
    FLAG_OBJECT_READ_DIFFERS = 16,
    FLAG_FROM_LINKED_CODE = 32,
};

#define FIXED_COLUMNS                                                                              \
    "id, kind, symbol_id, arch_id, source_id, shard_id, flags, cmem0, cmem_other, detail, code"
#define FIXED_COLUMN_COUNT 11

/* The statements that name a column for each stored metric. */
struct statements {
    char *insert;
    char *select;
};

static const struct statements *row_statements(void)
{
    static struct statements statements;
    static gsize are_made;
    if (g_once_init_enter(&are_made)) {
        g_autoptr(GString) columns = g_string_new(NULL);
        g_autoptr(GString) marks = g_string_new(NULL);
        for (int metric = 0; metric < METRIC_STORED_COUNT; metric++) {
            g_string_append_printf(columns, ", %s", metric_info(metric)->id);
            g_string_append(marks, ", ?");
        }
        statements.insert = g_strconcat(
            "INSERT INTO record (replaces_id, fingerprint, " FIXED_COLUMNS, columns->str,
            ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?", marks->str, ")", NULL);
        statements.select = g_strconcat("SELECT " FIXED_COLUMNS, columns->str,
                                        " FROM record WHERE id >= ? ORDER BY id", NULL);
        g_once_init_leave(&are_made, true);
    }
    return &statements;
}

static bool has_code_size(const struct record *record)
{
    return record->metrics[METRIC_CODE_SIZE] != UNKNOWN;
}

static int32_t pack_flags(const struct record *record)
{
    return record->ambiguous * FLAG_AMBIGUOUS | record->carried * FLAG_CARRIED |
           record->tool << FLAG_TOOL_SHIFT | record->from_linked_code * FLAG_FROM_LINKED_CODE |
           (record->object_read != has_code_size(record)) * FLAG_OBJECT_READ_DIFFERS;
}

static uint64_t digest_numbers(int32_t *numbers, size_t count, uint64_t previous)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = GINT32_TO_LE(numbers[i]);
    return digest_bytes(numbers, count * sizeof *numbers, previous);
}

uint64_t record_fingerprint(const struct record *record)
{
    int32_t numbers[2 + 2 * METRIC_STORED_COUNT + 2 * CMEM_BANKS_PER_RECORD] = {record->kind,
                                                                                pack_flags(record)};
    size_t count = 2;
    for (int metric = 0; metric < METRICS_WITH_A_PLACE; metric++)
        numbers[count++] = record->metrics[metric];
    for (int metric = METRICS_WITH_A_PLACE; metric < METRIC_STORED_COUNT; metric++)
        if (record->metrics[metric] != UNKNOWN) {
            numbers[count++] = -metric; /* no bank's number is negative */
            numbers[count++] = record->metrics[metric];
        }
    for (int i = 0; i < record->cmem.count; i++) {
        numbers[count++] = record->cmem.bank[i];
        numbers[count++] = record->cmem.bytes[i];
    }
    uint64_t digest = digest_text(record->symbol, digest_numbers(numbers, count, 0));
    digest = digest_text(record->source, digest_text(record->arch, digest));
    digest = digest_text(record->shard, digest);
    if (record->code)
        digest = digest_bytes(record->code->bytes, record->code->length, digest);
    const struct record_detail *detail = record->detail;
    if (!detail)
        return digest;
    int32_t details[] = {detail->smem_parts[0],
                         detail->smem_parts[1],
                         detail->lmem_parts[0],
                         detail->lmem_parts[1],
                         (int32_t)detail->gmem_bytes,
                         (int32_t)(detail->gmem_bytes >> 32),
                         detail->severity,
                         detail->line};
    digest = digest_numbers(details, G_N_ELEMENTS(details), digest);
    if (detail->configuration || detail->assembled_from)
        digest = digest_text(detail->configuration, digest_text(detail->assembled_from, digest));
    return digest_text(detail->file, digest_text(detail->message, digest));
}

static char *encode_other_banks(const struct cmem *cmem)
{
    GString *text = NULL;
    for (int i = 0; i < cmem->count; i++) {
        if (cmem->bank[i] == 0)
            continue;
        text = text ? g_string_append_c(text, ',') : g_string_new("{");
        g_string_append_printf(text, "\"%u\":%d", cmem->bank[i], cmem->bytes[i]);
    }
    return text ? g_string_free(g_string_append_c(text, '}'), false) : NULL;
}

/* Most sm_80 kernels have such banks, and a JSON parser would double the time to load them. */
static void decode_other_banks(const char *text, struct cmem *cmem)
{
    while (text && (text = strchr(text, '"'))) {
        char *end;
        unsigned long bank = strtoul(text + 1, &end, 10);
        if (end[0] != '"' || end[1] != ':')
            return;
        cmem_set(cmem, bank, (int32_t)strtol(end + 2, &end, 10));
        text = end;
    }
}

static char *encode_detail(const struct record_detail *detail)
{
    if (!detail)
        return NULL;
    g_autoptr(json_t) object = json_object();
    if (detail->configuration)
        json_put_text(object, "configuration", detail->configuration);
    if (detail->assembled_from)
        json_put_text(object, "assembled_from", detail->assembled_from);
    if (detail->smem_parts[0] != UNKNOWN)
        json_put(object, "smem", json_pack("[ii]", detail->smem_parts[0], detail->smem_parts[1]));
    if (detail->lmem_parts[0] != UNKNOWN)
        json_put(object, "lmem", json_pack("[ii]", detail->lmem_parts[0], detail->lmem_parts[1]));
    if (detail->gmem_bytes >= 0)
        json_put_int(object, "gmem", detail->gmem_bytes);
    if (detail->message) {
        json_put_int(object, "severity", detail->severity);
        json_put_text(object, "message", detail->message);
    }
    if (detail->file)
        json_put_text(object, "file", detail->file);
    if (detail->line != UNKNOWN)
        json_put_int(object, "line", detail->line);
    return json_dumps(object, JSON_COMPACT);
}

static const struct record_detail *decode_detail(const char *text, struct facts *facts)
{
    g_autoptr(json_t) object = text ? json_loads(text, 0, NULL) : NULL;
    if (!object)
        return NULL;
    struct record_detail detail = record_detail_blank();
    json_unpack(object, "{s?[ii] s?[ii]}", "smem", &detail.smem_parts[0], &detail.smem_parts[1],
                "lmem", &detail.lmem_parts[0], &detail.lmem_parts[1]);
    detail.gmem_bytes = json_get_int(object, "gmem", -1);
    detail.severity = CLAMP(json_get_int(object, "severity", 0), SEVERITY_INFO, SEVERITY_ERROR);
    detail.message = json_get_text(object, "message");
    detail.file = json_get_text(object, "file");
    detail.configuration = json_get_text(object, "configuration");
    detail.assembled_from = json_get_text(object, "assembled_from");
    detail.line = (int32_t)json_get_int(object, "line", UNKNOWN);
    return facts_detail(facts, &detail);
}

void store_insert_row(struct session *session, const struct row *row)
{
    const struct record *record = row->record;
    if (!record) {
        sql_run(session,
                "INSERT INTO record (id, replaces_id, symbol_id, flags) VALUES (?, ?, ?, 0)", "iir",
                row->id, row->replaces_id, row->symbol_id);
        return;
    }
    g_autofree char *other_banks = encode_other_banks(&record->cmem);
    g_autofree char *detail = encode_detail(record->detail);
    const struct packed_code *code = record->code;
    g_auto(query_t) insert = sql_query(
        session, row_statements()->insert, "riinrrrrnnttb", row->replaces_id,
        (int64_t)record_fingerprint(record), row->id, (int32_t)record->kind, row->symbol_id,
        row->arch_id, row->source_id, row->shard_id, pack_flags(record), cmem_get(&record->cmem, 0),
        other_banks, detail, code ? code->bytes : NULL, code ? (size_t)code->length : 0);
    sql_bind_last_numbers(&insert, record->metrics, METRIC_STORED_COUNT);
    sql_next(&insert);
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
    static const char sql[] = "SELECT id, fingerprint FROM record WHERE id >= ? ORDER BY id";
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

static void load_row(struct loader *loader, const struct query *row)
{
    int32_t kind = sql_number(row, 1);
    int64_t flags = sql_int(row, 6);
    size_t code_length;
    const void *code = sql_bytes(row, 10, &code_length);
    struct record record = {
        .id = sql_int(row, 0),
        .kind = kind,
        .arch = load_label(loader, sql_int(row, 3)),
        .source = load_label(loader, sql_int(row, 4)),
        .shard = load_label(loader, sql_int(row, 5)),
        .ambiguous = flags & FLAG_AMBIGUOUS,
        .carried = flags & FLAG_CARRIED,
        .from_linked_code = flags & FLAG_FROM_LINKED_CODE,
        .tool = flags >> FLAG_TOOL_SHIFT & FLAG_TOOL_MASK,
        .detail = decode_detail(sql_text(row, 9), loader->facts),
        .code = code_from_bytes(loader->facts, code, code_length),
    };
    if (kind == UNKNOWN || (code && !record.code) ||
        (kind == RECORD_DIAGNOSTIC && !(record.detail && record.detail->message))) {
        session_fail_damaged(loader->session, "a record is malformed");
        return;
    }
    int32_t bank_zero = sql_number(row, 7);
    if (bank_zero != UNKNOWN)
        cmem_set(&record.cmem, 0, bank_zero);
    decode_other_banks(sql_text(row, 8), &record.cmem);
    for (int metric = 0; metric < METRIC_STORED_COUNT; metric++)
        record.metrics[metric] = sql_number(row, FIXED_COLUMN_COUNT + metric);
    record.object_read = has_code_size(&record) != !!(flags & FLAG_OBJECT_READ_DIFFERS);
    if (loader->wanted && !loader->wanted(&record, loader->data))
        return;
    const struct named_symbol *named = load_symbol(loader, sql_int(row, 2));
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
    const char *sql = row_statements()->select;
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

GArray *store_records_of_symbol(struct session *session, int64_t symbol_id)
{
    return sql_ints(session, "SELECT id FROM record WHERE symbol_id = ?", "i", symbol_id);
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
