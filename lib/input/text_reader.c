#include "lib/input/text_reader.h"

#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/input/facts/facts_file.h"
#include "lib/input/log/log.h"
#include "lib/input/text/encoding.h"
#include "lib/input/text/notebook.h"

struct text_reader {
    struct facts *facts;
    struct decoder *decoder;
    bool has_text;
    GString *notebook; /* collected whole, if the text is one */
    struct line_splitter lines;
    /* The first line decides which of these is set. */
    struct log_parser *log;
    struct facts_reader *facts_file;
};

static bool read_line(void *context, const struct line *line, GError **error)
{
    struct text_reader *reader = context;
    if (!reader->log && !reader->facts_file) {
        if (span_starts(line->text, FACTS_FILE_MAGIC)) {
            reader->facts_file = facts_reader_new(reader->facts);
            reader->lines.limit_bytes = FACTS_FILE_LINE_BYTES;
        } else {
            reader->log = log_parser_new(reader->facts);
        }
    }
    if (reader->log ? log_parser_read(reader->log, line, error)
                    : facts_reader_read(reader->facts_file, line, error))
        return true;
    g_prefix_error(error, "line %" G_GINT64_FORMAT ": ", reader->lines.number);
    return false;
}

static bool within_limits(const struct facts *facts, GError **error)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (facts_count(facts, kind) > LIMIT_RECORDS || facts->incomplete->len > LIMIT_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "too many %s records: the limit is %d",
                        record_kind_name(kind), LIMIT_RECORDS);
    return true;
}

static bool read_lines(void *context, struct span text, GError **error)
{
    struct text_reader *reader = context;
    return line_splitter_feed(&reader->lines, text, error) && within_limits(reader->facts, error);
}

static bool read_text(void *context, struct span text, GError **error)
{
    struct text_reader *reader = context;
    if (!reader->has_text && notebook_starts(text))
        reader->notebook = g_string_new(NULL);
    reader->has_text |= !span_empty(text);
    if (!reader->notebook)
        return read_lines(reader, text, error);
    span_append(reader->notebook, text);
    return notebook_check_size((int64_t)reader->notebook->len, error);
}

struct text_reader *text_reader_new(struct facts *facts)
{
    struct text_reader *reader = g_new0(struct text_reader, 1);
    reader->facts = facts;
    reader->decoder = decoder_new(read_text, reader);
    reader->lines = (struct line_splitter){read_line, reader, LIMIT_LINE_BYTES};
    line_splitter_init(&reader->lines);
    return reader;
}

void text_reader_free(struct text_reader *reader)
{
    decoder_free(reader->decoder);
    if (reader->notebook)
        g_string_free(reader->notebook, true);
    line_splitter_clear(&reader->lines);
    g_clear_pointer(&reader->log, log_parser_free);
    g_clear_pointer(&reader->facts_file, facts_reader_free);
    g_free(reader);
}

bool text_reader_feed(struct text_reader *reader, struct span piece, GError **error)
{
    return span_empty(piece) || decoder_feed(reader->decoder, piece, error);
}

bool text_reader_finish(struct text_reader *reader, GError **error)
{
    if (reader->notebook &&
        !notebook_read(span_of_string(reader->notebook), read_lines, reader, error))
        return false;
    if (!line_splitter_finish(&reader->lines, error) ||
        (reader->facts_file && !facts_reader_finish(reader->facts_file, error)))
        return false;
    if (reader->log)
        log_parser_finish(reader->log);
    return within_limits(reader->facts, error);
}
