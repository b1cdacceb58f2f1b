/* Writing rows. rows.c reads them. */
#include "lib/base/hash.h"
#include "lib/kernel/packed_code.h"
#include "lib/store/row_columns.h"
#include "lib/store/rows.h"
#include "lib/store/sql.h"

/* A longer patch would soon cost more, in this row and the next, than figures of its own. */
#define PATCH_BYTES_WORTHWHILE 28

#define FIGURES_COLUMNS "shard_id, flags, cmem0, cmem_other, detail"

static uint64_t digest_numbers(int32_t *numbers, size_t count, uint64_t previous)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = GINT32_TO_LE(numbers[i]);
    return digest_bytes(numbers, count * sizeof *numbers, previous);
}

uint64_t record_fingerprint(const struct record *record)
{
    int32_t numbers[2 + 2 * METRIC_STORED_COUNT + 2 * CMEM_BANKS_PER_RECORD] = {
        record->kind, row_pack_flags(record)};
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

struct statements {
    char *insert_record, *insert_figures, *find_figures;
};

static void *make_statements(G_GNUC_UNUSED void *unused)
{
    const struct metric_columns *own = row_metric_columns(true),
                                *shared = row_metric_columns(false);
    struct statements *statements = g_new(struct statements, 1);
    statements->insert_record = g_strdup_printf(
        "INSERT INTO record (id, replaces_id, digest, kind, symbol_id, arch_id, source_id,"
        " figures_id, code_patch%s) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?%s)",
        own->names, own->marks);
    statements->insert_figures = g_strdup_printf("INSERT INTO figures (id, code, " FIGURES_COLUMNS
                                                 "%s) VALUES (?, ?, ?, ?, ?, ?, ?%s)",
                                                 shared->names, shared->marks);
    statements->find_figures = g_strdup_printf(
        "SELECT id, code FROM figures WHERE id = (SELECT ifnull(figures_id, id) FROM record"
        " WHERE id = ?) AND (" FIGURES_COLUMNS "%s) IS (?, ?, ?, ?, ?%s)",
        shared->names, shared->marks);
    return statements;
}

static const struct statements *statements(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_statements, NULL);
}

static void bind_metrics(struct query *query, const struct record *record, bool of_record)
{
    const struct metric_columns *columns = row_metric_columns(of_record);
    int32_t numbers[METRIC_STORED_COUNT];
    for (int i = 0; i < columns->count; i++)
        numbers[i] = record->metrics[columns->metrics[i]];
    sql_bind_last_numbers(query, numbers, columns->count);
}

struct sharing {
    int64_t figures_id; /* 0 if the row needs its own */
    size_t patch_length;
    uint8_t patch[CODE_PATCH_BYTES_MAX];
};

static void share_figures(struct session *session, const struct row *row, const char *other_banks,
                          const char *detail, struct sharing *sharing)
{
    const struct record *record = row->record;
    g_auto(query_t) query =
        sql_query(session, statements()->find_figures, "irnntt", row->replaces_id, row->shard_id,
                  row_pack_flags(record), cmem_get(&record->cmem, 0), other_banks, detail);
    bind_metrics(&query, record, false);
    if (!sql_next(&query))
        return;
    size_t base_length;
    const void *base = sql_bytes(&query, 1, &base_length);
    size_t length = code_make_patch(base, base_length, record->code, sharing->patch);
    if ((base || record->code) && (!length || length > PATCH_BYTES_WORTHWHILE))
        return;
    sharing->figures_id = sql_int(&query, 0);
    sharing->patch_length = length;
}

static void insert_figures(struct session *session, const struct row *row, const char *other_banks,
                           const char *detail)
{
    const struct record *record = row->record;
    const struct packed_code *code = record->code;
    g_auto(query_t) insert =
        sql_query(session, statements()->insert_figures, "ibrnntt", row->id,
                  code ? code->bytes : NULL, code ? (size_t)code->length : 0, row->shard_id,
                  row_pack_flags(record), cmem_get(&record->cmem, 0), other_banks, detail);
    bind_metrics(&insert, record, false);
    sql_next(&insert);
}

void store_insert_row(struct session *session, const struct row *row)
{
    const struct record *record = row->record;
    if (!record) {
        sql_run(session, "INSERT INTO record (id, replaces_id, symbol_id) VALUES (?, ?, ?)", "iir",
                row->id, row->replaces_id, row->symbol_id);
        return;
    }
    g_autofree char *other_banks = row_encode_other_banks(&record->cmem);
    g_autofree char *detail = row_encode_detail(record->detail);
    struct sharing sharing = {0};
    if (row->replaces_id)
        share_figures(session, row, other_banks, detail, &sharing);
    if (!sharing.figures_id)
        insert_figures(session, row, other_banks, detail);
    g_auto(query_t) insert =
        sql_query(session, statements()->insert_record, "irinrrrrb", row->id, row->replaces_id,
                  (int64_t)record_fingerprint(record), (int32_t)record->kind, row->symbol_id,
                  row->arch_id, row->source_id, sharing.figures_id,
                  sharing.patch_length ? sharing.patch : NULL, sharing.patch_length);
    bind_metrics(&insert, record, true);
    sql_next(&insert);
}
