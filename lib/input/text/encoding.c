#include "lib/input/text/encoding.h"

#include "lib/base/error.h"

#include <unicode/ucnv.h>

#define PIVOT_UNITS 1024
#define OUTPUT_BYTES 16384
#define LONGEST_MARK_BYTES 8

struct decoder {
    span_sink *sink;
    void *context;
    bool started;
    UConverter *from, *to; /* NULL for UTF-8 */
    UChar pivot[PIVOT_UNITS];
    UChar *pivot_read, *pivot_written;
};

struct decoder *decoder_new(span_sink *sink, void *context)
{
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->sink = sink;
    decoder->context = context;
    decoder->pivot_read = decoder->pivot_written = decoder->pivot;
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    ucnv_close(decoder->from);
    ucnv_close(decoder->to);
    g_free(decoder);
}

static bool start(struct decoder *decoder, struct span *bytes, GError **error)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark_bytes = 0;
    const char *encoding = ucnv_detectUnicodeSignature(
        bytes->at, MIN(span_length(*bytes), LONGEST_MARK_BYTES), &mark_bytes, &status);
    decoder->started = true;
    bytes->at += mark_bytes;
    if (!encoding || g_str_equal(encoding, "UTF-8"))
        return true;
    decoder->from = ucnv_open(encoding, &status);
    decoder->to = ucnv_open("UTF-8", &status);
    return U_SUCCESS(status) ||
           fail(error, ERROR_INVALID, "cannot read %s: %s", encoding, u_errorName(status));
}

bool decoder_feed(struct decoder *decoder, struct span bytes, GError **error)
{
    if (!decoder->started && !start(decoder, &bytes, error))
        return false;
    if (!decoder->from)
        return decoder->sink(decoder->context, bytes, error);

    UErrorCode status;
    do {
        char output[OUTPUT_BYTES], *end = output;
        status = U_ZERO_ERROR;
        ucnv_convertEx(decoder->to, decoder->from, &end, output + sizeof output, &bytes.at,
                       bytes.end, decoder->pivot, &decoder->pivot_read, &decoder->pivot_written,
                       decoder->pivot + PIVOT_UNITS, false, false, &status);
        if (!decoder->sink(decoder->context, (struct span){output, end}, error))
            return false;
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    return U_SUCCESS(status) ||
           fail(error, ERROR_INVALID, "cannot decode the text: %s", u_errorName(status));
}

static bool collect(void *text, struct span piece, G_GNUC_UNUSED GError **error)
{
    span_append(text, piece);
    return true;
}

char *text_decode(const char *bytes, size_t length, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(decoder_t) decoder = decoder_new(collect, text);
    if (length && !decoder_feed(decoder, (struct span){bytes, bytes + length}, error))
        return NULL;
    return g_utf8_make_valid(text->str, text->len);
}
