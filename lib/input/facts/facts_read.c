#include "lib/input/facts/facts_file.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/log/bulk.h"
#include "lib/input/log/message.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/source_lines.h"

#define MAX_NOTES 1000

/* The last value of a column that seldom changes. */
struct recent_label {
    GString *field;
    const char *label;
};

struct facts_reader {
    struct facts *facts;
    struct bulk bulk;
    enum {
        AT_MAGIC,
        AT_HEADER,
        AT_ROWS
    } stage;
    int32_t version;
    int64_t rows;
    GString *decoded;
    struct recent_label arch, source, shard;
};

struct facts_reader *facts_reader_new(struct facts *facts)
{
    struct facts_reader *reader = g_new0(struct facts_reader, 1);
    reader->facts = reader->bulk.facts = facts;
    reader->decoded = g_string_new(NULL);
    reader->arch.field = g_string_new("-");
    reader->source.field = g_string_new("-");
    reader->shard.field = g_string_new("-");
    return reader;
}

void facts_reader_free(struct facts_reader *reader)
{
    g_string_free(reader->decoded, true);
    g_string_free(reader->arch.field, true);
    g_string_free(reader->source.field, true);
    g_string_free(reader->shard.field, true);
    g_free(reader);
}

/* Every field is preceded by one blank. */
static bool take_field(struct span *row, struct span *field)
{
    if (!span_take(row, " "))
        return false;
    const char *blank = span_find(*row, " ");
    *field = (struct span){row->at, blank ? blank : row->end};
    row->at = field->end;
    return !span_empty(*field);
}

/* `text` is NULL, or valid until the next call. */
static bool decode(struct facts_reader *reader, struct span field, size_t limit, const char **text)
{
    GString *decoded = g_string_truncate(reader->decoded, 0);
    bool is_null = span_is(field, "-");
    for (bool more = !is_null && !span_is(field, "%"); more;) {
        more = span_find(field, "%");
        span_append(decoded, span_take_field(&field, '%'));
        if (!more)
            break;
        if (span_length(field) < 2 || !g_ascii_isxdigit(field.at[0]) ||
            !g_ascii_isxdigit(field.at[1]) || span_starts(field, "00"))
            return false;
        g_string_append_c(decoded, g_ascii_xdigit_value(field.at[0]) << 4 |
                                       g_ascii_xdigit_value(field.at[1]));
        field.at += 2;
    }
    *text = is_null ? NULL : decoded->str;
    return decoded->len <= limit;
}

static bool take_text(struct facts_reader *reader, struct span *row, size_t limit,
                      const char **text)
{
    struct span field;
    if (!take_field(row, &field) || !decode(reader, field, limit, text))
        return false;
    if (*text)
        *text = bulk_symbol(&reader->bulk, span_of_string(reader->decoded));
    return true;
}

static bool take_label(struct facts_reader *reader, struct span *row, size_t limit,
                       struct recent_label *recent, const char **label)
{
    struct span field;
    if (!take_field(row, &field))
        return false;
    if (span_length(field) != recent->field->len ||
        memcmp(field.at, recent->field->str, recent->field->len) != 0) {
        if (!decode(reader, field, limit, label))
            return false;
        recent->label = facts_label(reader->facts, *label);
        span_append(g_string_truncate(recent->field, 0), field);
    }
    *label = recent->label;
    return true;
}

static bool take_number(struct span *row, bool may_be_negative, int32_t *number)
{
    *number = UNKNOWN;
    if (!span_take(row, " "))
        return false;
    return span_take_signed(row, number) ? may_be_negative || *number >= 0 : span_take(row, "-");
}

static bool take_cmem(struct span *row, struct cmem *cmem)
{
    if (span_take(row, " -"))
        return true;
    for (bool more = span_take(row, " "); more; more = span_take(row, ",")) {
        int32_t bank, bytes;
        if (!span_take_number(row, &bank) || !span_take(row, ":") ||
            !span_take_number(row, &bytes) || cmem_get(cmem, bank) != UNKNOWN ||
            !cmem_set(cmem, bank, bytes))
            return false;
    }
    return cmem->count > 0;
}

static bool take_parts(struct span *row, int32_t parts[2])
{
    return take_number(row, false, &parts[0]) && take_number(row, false, &parts[1]) &&
           (parts[0] == UNKNOWN) == (parts[1] == UNKNOWN);
}

/* Takes " NAME=" if that comes next. */
static bool take_name(struct span *row, const char *name)
{
    struct span rest = *row;
    if (!span_take(&rest, " ") || !span_take(&rest, name) || !span_take(&rest, "="))
        return false;
    *row = rest;
    return true;
}

static bool take_named_metrics(struct span *row, struct record *record)
{
    for (int metric = METRICS_WITH_A_PLACE; metric < METRIC_STORED_COUNT; metric++)
        if (take_name(row, metric_info(metric)->id) &&
            !span_take_number(row, &record->metrics[metric]))
            return false;
    return true;
}

/* Leaves `label` alone if the field is absent. */
static bool take_named_label(struct facts_reader *reader, struct span *row, const char *name,
                             const char **label)
{
    if (!take_name(row, name))
        return true;
    const char *blank = span_find(*row, " ");
    struct span field = {row->at, blank ? blank : row->end};
    row->at = field.end;
    if (span_empty(field) || !decode(reader, field, LIMIT_LINE_BYTES, label))
        return false;
    *label = facts_label(reader->facts, *label);
    return true;
}

/* The rest of the field, valid until the next is decoded. */
static char *take_value(struct facts_reader *reader, struct span *row)
{
    const char *blank = span_find(*row, " ");
    struct span field = {row->at, blank ? blank : row->end};
    row->at = field.end;
    span_append(g_string_truncate(reader->decoded, 0), field);
    return reader->decoded->str;
}

static bool take_code(struct facts_reader *reader, struct span *row, struct record *record)
{
    if (!take_name(row, "code"))
        return true;
    char *text = take_value(reader, row);
    gsize length = 0;
    if (reader->decoded->len > 1)
        g_base64_decode_inplace(text, &length);
    record->code = code_from_bytes(reader->facts, text, length);
    return record->code != NULL;
}

static bool take_lines(struct facts_reader *reader, struct span *row, struct record *record)
{
    if (!take_name(row, "lines"))
        return true;
    record->lines = source_lines_parse(reader->facts, take_value(reader, row));
    return record->lines != NULL;
}

static bool take_detail(struct facts_reader *reader, struct span *row, struct record *record)
{
    struct record_detail *detail = g_new(struct record_detail, 1);
    *detail = record_detail_blank();
    facts_own(reader->facts, detail, g_free);
    record->detail = detail;
    struct span severity;
    if (!take_parts(row, detail->smem_parts) || !take_parts(row, detail->lmem_parts) ||
        !(span_take(row, " -") ||
          (span_take(row, " ") && span_take_int64(row, &detail->gmem_bytes))) ||
        !take_number(row, false, &detail->line) || !take_field(row, &severity))
        return false;
    while (!span_is(severity, severity_name(detail->severity)))
        if (detail->severity++ == SEVERITY_ERROR)
            return false;
    /* Invalid bytes in a log's line grow threefold when they are replaced. */
    return take_text(reader, row, 3 * LIMIT_LINE_BYTES, &detail->file) &&
           take_text(reader, row, 3 * LIMIT_LINE_BYTES, &detail->message) &&
           take_named_label(reader, row, "configuration", &detail->configuration) &&
           take_named_label(reader, row, "assembled_from", &detail->assembled_from);
}

static bool take_origin(struct span *row, struct record *record)
{
    struct span tool, flags;
    if (!take_field(row, &tool) || !take_field(row, &flags))
        return false;
    while (!span_is(tool, record_tool_name(record->tool)))
        if (++record->tool == TOOL_COUNT)
            return false;
    record->ambiguous = span_take(&flags, "a");
    record->carried = span_take(&flags, "c");
    record->object_read = span_take(&flags, "o");
    record->linked = span_take(&flags, "l");
    record->from_linked_code = span_take(&flags, "d");
    return span_empty(flags) || span_is(flags, "-");
}

static bool is_consistent(const struct record *record)
{
    if ((record->arch && !message_is_arch(span_of(record->arch))) ||
        (record->symbol && !*record->symbol))
        return false;
    if (record->kind == RECORD_DIAGNOSTIC)
        return record->detail && record->detail->message;
    return record->kind != RECORD_KERNEL || record->metrics[METRIC_REGISTERS] != UNKNOWN;
}

/* Format 1 has no flags for these. Only an object gave a code size, and the linker alone knows
 * neither files nor stack frames. */
static void infer_origin(struct record *record)
{
    record->object_read = record->metrics[METRIC_CODE_SIZE] != UNKNOWN;
    record->linked = record->tool == TOOL_LINKER &&
                     (record->source || record->metrics[METRIC_STACK_FRAME] != UNKNOWN);
}

static bool read_record(struct facts_reader *reader, enum record_kind kind, struct span row)
{
    struct record record = record_blank(kind);
    if (!take_text(reader, &row, 3 * LIMIT_LINE_BYTES, &record.symbol) ||
        !take_label(reader, &row, LIMIT_LABEL_BYTES, &reader->arch, &record.arch) ||
        !take_label(reader, &row, LIMIT_LINE_BYTES, &reader->source, &record.source) ||
        !take_label(reader, &row, LIMIT_LABEL_BYTES, &reader->shard, &record.shard) ||
        !take_origin(&row, &record))
        return false;
    for (int metric = 0; metric < METRICS_WITH_A_PLACE; metric++)
        if (!take_number(&row, metric == METRIC_SPILL_STORES || metric == METRIC_SPILL_LOADS,
                         &record.metrics[metric]))
            return false;
    if (!take_cmem(&row, &record.cmem) || !take_named_metrics(&row, &record) ||
        !take_code(reader, &row, &record) || !take_lines(reader, &row, &record) ||
        !(span_empty(row) || take_detail(reader, &row, &record)) || !span_empty(row) ||
        !is_consistent(&record))
        return false;
    if (reader->version == 1)
        infer_origin(&record);
    bulk_add(&reader->bulk, &record);
    return true;
}

static bool take_last_text(struct facts_reader *reader, struct span row, size_t limit,
                           const char **text)
{
    struct span field;
    return take_field(&row, &field) && span_empty(row) && decode(reader, field, limit, text) &&
           *text;
}

static bool read_row(struct facts_reader *reader, struct span row)
{
    struct facts *facts = reader->facts;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (span_take(&row, record_kind_name(kind)))
            return read_record(reader, kind, row);
    const char *text;
    if (span_is(row, "failed")) {
        facts->failed = true;
    } else if (span_take(&row, "toolkit")) {
        if (!take_last_text(reader, row, LIMIT_LABEL_BYTES, &text))
            return false;
        facts->toolkit = facts->toolkit ? facts->toolkit : facts_label(facts, text);
    } else if (span_take(&row, "note")) {
        if (!take_last_text(reader, row, LIMIT_LINE_BYTES, &text))
            return false;
        if (facts->notes->len < MAX_NOTES)
            facts_note(facts, "%s", text);
    } else if (span_take(&row, "gap ")) {
        g_autoptr(json_t) gap = json_loadb(row.at, span_length(row), 0, NULL);
        return facts->gaps->len < LIMIT_RECORDS && facts_add_gap_json(facts, gap);
    } else if (span_take(&row, "incomplete") &&
               take_last_text(reader, row, 3 * LIMIT_LINE_BYTES, &text)) {
        g_ptr_array_add(facts->incomplete, (char *)facts_text(facts, text, -1));
    } else {
        return false;
    }
    return true;
}

static bool read_magic(struct facts_reader *reader, struct span text, GError **error)
{
    int32_t version;
    if (!span_take(&text, FACTS_FILE_MAGIC) || !span_take_number(&text, &version) || !version)
        return fail(error, ERROR_INVALID,
                    "the facts file has a damaged start, or text after its end");
    if (version > FACTS_FILE_VERSION)
        return fail(error, ERROR_INVALID,
                    "the facts file has format %d, which is newer than this ptxtrack reads (%d): "
                    "upgrade it",
                    version, FACTS_FILE_VERSION);
    reader->version = version;
    return true;
}

static bool read_header(struct facts_reader *reader, struct span text, GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) header =
        json_loadb(text.at, span_length(text), JSON_REJECT_DUPLICATES, &problem);
    if (!json_is_object(header))
        return fail(error, ERROR_INVALID, "the facts file's header is damaged: not a JSON object");
    json_object_update(reader->facts->header, header);
    return true;
}

bool facts_reader_read(struct facts_reader *reader, const struct line *line, GError **error)
{
    struct span text = line->text;
    if (line->overlong)
        return fail(error, ERROR_TOO_LARGE, "a line of the facts file is over %d MB",
                    FACTS_FILE_LINE_BYTES >> 20);
    if (reader->stage == AT_MAGIC) {
        reader->stage = AT_HEADER;
        return read_magic(reader, text, error);
    }
    if (line->unterminated && !span_starts(text, "end "))
        return facts_reader_finish(reader, error);
    if (reader->stage == AT_HEADER) {
        reader->stage = AT_ROWS;
        reader->rows = 0;
        return read_header(reader, text, error);
    }
    if (span_take(&text, "end ")) {
        int64_t rows;
        reader->stage = AT_MAGIC;
        return (span_take_int64(&text, &rows) && span_empty(text) && rows == reader->rows) ||
               fail(error, ERROR_INVALID,
                    "the facts file is truncated, or has lost or gained rows");
    }
    reader->rows++;
    return (line->plain && read_row(reader, text)) ||
           fail(error, ERROR_INVALID, "the facts file has a damaged row");
}

bool facts_reader_finish(const struct facts_reader *reader, GError **error)
{
    return reader->stage == AT_MAGIC ||
           fail(error, ERROR_INVALID, "the facts file is truncated: its end marker is missing");
}
