#include "lib/input/text/lines.h"

#include "lib/base/error.h"

#define OVERLAP_BYTES 64
/* A line this long is binary data or a decompression bomb, whatever it holds. */
#define HOPELESS_LINE_MB 64
#define ESCAPE '\x1b'

void line_splitter_init(struct line_splitter *splitter)
{
    splitter->partial = g_string_new(NULL);
    splitter->number = 1;
}

void line_splitter_clear(struct line_splitter *splitter)
{
    g_string_free(splitter->partial, true);
}

/* The first byte that is a control character or not ASCII, or the end. */
static inline const char *find_special(const char *at, const char *end)
{
    /* Eight at a time: a byte's top bit is set, before or after subtracting a blank, only if it
     * or one before it is special. */
    const uint64_t each_byte = UINT64_MAX / 0xff;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        if ((word | (word - each_byte * ' ')) & each_byte * 0x80)
            break;
    }
    while (at < end && (signed char)*at >= ' ')
        at++;
    return at;
}

/* Passes on what has been collected of a line that does not lie within one piece. */
static bool flush_partial(struct line_splitter *splitter, bool unterminated, GError **error)
{
    struct span text = span_of_string(splitter->partial);
    struct line line = {
        .text = text,
        .plain = find_special(text.at, text.end) == text.end,
        .unterminated = unterminated,
        .overlong = splitter->overlong_bytes || span_length(text) > splitter->limit_bytes,
    };
    return splitter->sink(splitter->context, &line, error);
}

static bool keep_partial(struct line_splitter *splitter, struct span text, GError **error)
{
    GString *partial = splitter->partial;
    span_append(partial, text);
    if (partial->len <= splitter->limit_bytes)
        return true;
    splitter->overlong_bytes += partial->len;
    if (splitter->overlong_bytes > (size_t)HOPELESS_LINE_MB << 20)
        return fail(error, ERROR_TOO_LARGE,
                    "line %" G_GINT64_FORMAT " is too long, over %d MB: this is not a build log",
                    splitter->number, HOPELESS_LINE_MB);
    if (!flush_partial(splitter, false, error))
        return false;
    g_string_erase(partial, 0, partial->len - OVERLAP_BYTES);
    return true;
}

static bool end_line(struct line_splitter *splitter, struct span text, bool plain, GError **error)
{
    if (!splitter->partial->len) {
        struct line line = {text, plain, .overlong = span_length(text) > splitter->limit_bytes};
        return span_empty(text) || splitter->sink(splitter->context, &line, error);
    }
    span_append(splitter->partial, text);
    bool accepted = flush_partial(splitter, false, error);
    g_string_truncate(splitter->partial, 0);
    splitter->overlong_bytes = 0;
    return accepted;
}

bool line_splitter_feed(struct line_splitter *splitter, struct span piece, GError **error)
{
    while (!span_empty(piece)) {
        const char *stop = *piece.at == '\n' ? piece.at : find_special(piece.at, piece.end);
        const char *first_special = stop;
        while (stop < piece.end && *stop != '\n' && *stop != '\r')
            stop = find_special(stop + 1, piece.end);

        struct span text = {piece.at, stop};
        bool ends_crlf = splitter->after_cr && span_empty(text) && *stop == '\n';
        splitter->after_cr = stop < piece.end && *stop == '\r';
        if (stop == piece.end)
            return keep_partial(splitter, text, error);
        if (!end_line(splitter, text, stop == first_special, error))
            return false;
        splitter->number += !ends_crlf;
        piece.at = stop + 1;
        /* Skips empty lines quickly: a decompression bomb often holds nothing but them. */
        for (; !splitter->after_cr && piece.at < piece.end && *piece.at == '\n'; piece.at++)
            splitter->number++;
    }
    return true;
}

bool line_splitter_finish(struct line_splitter *splitter, GError **error)
{
    return !splitter->partial->len || flush_partial(splitter, true, error);
}

/* The sequences of ECMA-48. `at` is after the escape character. */
static const char *skip_escape(const char *at, const char *end)
{
    if (at < end && (*at == ']' || *at == '_' || *at == 'P')) {
        while (at < end && *at != '\a' && *at != ESCAPE)
            at++;
        return at;
    }
    char last_parameter = at < end && *at == '[' ? '?' : '/';
    at += last_parameter == '?';
    while (at < end && *at >= ' ' && *at <= last_parameter)
        at++;
    return at + (at < end);
}

static const char *append_character(GString *out, const char *at, const char *end)
{
    gunichar character = g_utf8_get_char_validated(at, end - at);
    if (!g_unichar_validate(character)) {
        g_string_append_unichar(out, 0xfffd);
        return at + 1;
    }
    if (character == 0x2018 || character == 0x2019)
        g_string_append_c(out, '\'');
    else if (g_unichar_isspace(character))
        g_string_append_c(out, ' ');
    else if (g_unichar_isprint(character))
        g_string_append_unichar(out, character);
    return g_utf8_next_char(at);
}

struct span line_clean(struct span text, GString *buffer)
{
    g_string_truncate(buffer, 0);
    while (!span_empty(text)) {
        const char *special = find_special(text.at, text.end);
        if (special > text.at)
            span_append(buffer, (struct span){text.at, special});
        if (special == text.end)
            break;
        text.at = special + 1;
        if (*special == ESCAPE)
            text.at = skip_escape(text.at, text.end);
        else if (*special == '\t')
            g_string_append_c(buffer, ' ');
        else if (*special & 0x80)
            text.at = append_character(buffer, special, text.end);
    }
    return span_of_string(buffer);
}
