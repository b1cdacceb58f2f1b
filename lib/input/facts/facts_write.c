#include "lib/input/facts/facts_file.h"

#include "lib/base/disk.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/source_lines.h"

#include <stdlib.h>
#include <zstd.h>

#define FLUSH_BYTES (64 * 1024)
#define ZSTD_LEVEL 1
#define MAX_NUMBER_BYTES 21 /* with its separator and sign */

struct writer {
    int fd;          /* negative to keep all the text */
    ZSTD_CCtx *zstd; /* NULL for plain text */
    GString *text;
    size_t rows;
};

static bool write_bytes(const struct writer *writer, const char *bytes, size_t length,
                        GError **error)
{
    return disk_write_all(writer->fd, bytes, length, "the records", error);
}

static bool write_compressed(struct writer *writer, bool last, GError **error)
{
    ZSTD_inBuffer input = {writer->text->str, writer->text->len, 0};
    size_t pending;
    do {
        char bytes[FLUSH_BYTES / 2];
        ZSTD_outBuffer output = {bytes, sizeof bytes, 0};
        pending = ZSTD_compressStream2(writer->zstd, &output, &input,
                                       last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(pending))
            return fail(error, ERROR_IO, "cannot compress: %s", ZSTD_getErrorName(pending));
        if (!write_bytes(writer, bytes, output.pos, error))
            return false;
    } while (last ? pending > 0 : input.pos < input.size);
    return true;
}

static bool flush(struct writer *writer, bool last, GError **error)
{
    if (writer->fd < 0)
        return true;
    bool written = writer->zstd ? write_compressed(writer, last, error)
                                : write_bytes(writer, writer->text->str, writer->text->len, error);
    g_string_truncate(writer->text, 0);
    return written;
}

static bool end_row(struct writer *writer, GError **error)
{
    g_string_append_c(writer->text, '\n');
    writer->rows++;
    return writer->text->len < FLUSH_BYTES || flush(writer, false, error);
}

/* Rows are printable ASCII, so that nothing which handles text can change them. */
static void append_escaped(GString *out, const char *text)
{
    if (!text || !*text)
        g_string_append(out, text ? "%" : "-");
    else if (g_str_equal(text, "-"))
        g_string_append(out, "%2D");
    else
        for (struct span rest = span_of(text); !span_empty(rest); rest.at++) {
            const char *start = rest.at;
            while ((signed char)*rest.at > ' ' && *rest.at != '%')
                rest.at++;
            g_string_append_len(out, start, rest.at - start);
            if (span_empty(rest))
                break;
            g_string_append_printf(out, "%%%02X", (unsigned char)*rest.at);
        }
}

static void put_text(GString *out, const char *text)
{
    append_escaped(g_string_append_c(out, ' '), text);
}

static char *format_number(char *out, char separator, int64_t number)
{
    *out++ = separator;
    if (number < 0)
        *out++ = '-';
    if (number == UNKNOWN)
        return out;
    uint64_t magnitude = llabs(number);
    char *end = out + 1;
    for (uint64_t rest = magnitude / 10; rest; rest /= 10)
        end++;
    for (char *digit = end; digit > out; magnitude /= 10)
        *--digit = '0' + magnitude % 10;
    return end;
}

static void put_numbers(GString *out, const struct record *record)
{
    char numbers[(METRICS_WITH_A_PLACE + 2 * CMEM_BANKS_PER_RECORD + 1) * MAX_NUMBER_BYTES],
        *end = numbers;
    for (int metric = 0; metric < METRICS_WITH_A_PLACE; metric++)
        end = format_number(end, ' ', record->metrics[metric]);
    if (!record->cmem.count)
        end = format_number(end, ' ', UNKNOWN);
    for (int i = 0; i < record->cmem.count; i++) {
        end = format_number(end, i ? ',' : ' ', record->cmem.bank[i]);
        end = format_number(end, ':', record->cmem.bytes[i]);
    }
    g_string_append_len(out, numbers, end - numbers);
}

static void put_named_text(GString *out, const char *name, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(out, " %s=", name);
    append_escaped(out, text);
}

static void put_named_metrics(GString *out, const struct record *record)
{
    for (int metric = METRICS_WITH_A_PLACE; metric < METRIC_STORED_COUNT; metric++)
        if (record->metrics[metric] != UNKNOWN)
            g_string_append_printf(out, " %s=%d", metric_info(metric)->id, record->metrics[metric]);
}

static void put_detail(GString *out, const struct record_detail *detail)
{
    const int64_t values[] = {detail->smem_parts[0],
                              detail->smem_parts[1],
                              detail->lmem_parts[0],
                              detail->lmem_parts[1],
                              detail->gmem_bytes < 0 ? UNKNOWN : detail->gmem_bytes,
                              detail->line};
    char numbers[G_N_ELEMENTS(values) * MAX_NUMBER_BYTES], *end = numbers;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        end = format_number(end, ' ', values[i]);
    g_string_append_len(out, numbers, end - numbers);
    put_text(out, severity_name(detail->severity));
    put_text(out, detail->file);
    put_text(out, detail->message);
    put_named_text(out, "configuration", detail->configuration);
    put_named_text(out, "assembled_from", detail->assembled_from);
}

static void put_flags(GString *out, const struct record *record)
{
    const bool flags[] = {record->ambiguous, record->carried, record->object_read, record->linked,
                          record->from_linked_code};
    size_t start = g_string_append_c(out, ' ')->len;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i])
            g_string_append_c(out, "acold"[i]);
    if (out->len == start)
        g_string_append_c(out, '-');
}

static void put_code(GString *out, const struct packed_code *code)
{
    g_autofree char *text = g_base64_encode(code->bytes, code->length);
    g_string_append(out, " code=");
    g_string_append(out, text);
}

static void put_record(GString *out, const struct record *record)
{
    g_string_append(out, record_kind_name(record->kind));
    put_text(out, record->symbol);
    put_text(out, record->arch);
    put_text(out, record->source);
    put_text(out, record->shard);
    put_text(out, record_tool_name(record->tool));
    put_flags(out, record);
    put_numbers(out, record);
    put_named_metrics(out, record);
    if (record->code)
        put_code(out, record->code);
    if (record->lines)
        source_lines_append(g_string_append(out, " lines="), record->lines);
    if (record->detail)
        put_detail(out, record->detail);
}

static bool write_texts(struct writer *writer, const char *row, const char *const *texts,
                        size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        g_string_append(writer->text, row);
        put_text(writer->text, texts[i]);
        if (!end_row(writer, error))
            return false;
    }
    return true;
}

static bool write_gaps(struct writer *writer, const struct facts *facts, GError **error)
{
    for (size_t i = 0; i < facts->gaps->len; i++) {
        g_autoptr(json_t) gap = gap_json(facts_gap_at(facts, i));
        g_autofree char *text = json_dumps(gap, JSON_COMPACT | JSON_ENSURE_ASCII);
        g_string_append(writer->text, "gap ");
        g_string_append(writer->text, text);
        if (!end_row(writer, error))
            return false;
    }
    return true;
}

static bool write_rows(struct writer *writer, const struct facts *facts, GError **error)
{
    if (facts->failed) {
        g_string_append(writer->text, "failed\n");
        writer->rows++;
    }
    if (!write_texts(writer, "toolkit", &facts->toolkit, facts->toolkit != NULL, error) ||
        !write_texts(writer, "note", (const char **)facts->notes->pdata, facts->notes->len,
                     error) ||
        !write_texts(writer, "incomplete", (const char **)facts->incomplete->pdata,
                     facts->incomplete->len, error) ||
        !write_gaps(writer, facts, error))
        return false;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            put_record(writer->text, facts_at(facts, kind, i));
            if (!end_row(writer, error))
                return false;
        }
    g_string_append_printf(writer->text, "end %zu\n", writer->rows);
    return flush(writer, true, error);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

static GString *start_text(const struct facts *facts, GError **error)
{
    g_autofree char *header =
        json_dumps(facts->header, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII);
    if (!header || strlen(header) > FACTS_FILE_LINE_BYTES)
        return fail_null(error, ERROR_TOO_LARGE, "the build's description is over %d MB",
                         FACTS_FILE_LINE_BYTES >> 20);
    GString *text = g_string_new(NULL);
    g_string_printf(text, FACTS_FILE_MAGIC "%d\n%s\n", FACTS_FILE_VERSION, header);
    return text;
}

GBytes *facts_file_bytes(const struct facts *facts, GError **error)
{
    g_autoptr(GString) text = start_text(facts, error);
    if (!text || !write_rows(&(struct writer){-1, NULL, text}, facts, error))
        return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&text));
}

bool facts_file_write(int fd, const struct facts *facts, enum facts_file_compression compression,
                      GError **error)
{
    g_autoptr(GString) text = start_text(facts, error);
    if (!text)
        return false;
    g_autoptr(ZSTD_CCtx) zstd = NULL;
    if (compression == FACTS_FILE_ZSTD) {
        if (!(zstd = ZSTD_createCCtx()))
            g_error("out of memory");
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    }
    struct writer writer = {fd, zstd, text};
    return write_rows(&writer, facts, error);
}
