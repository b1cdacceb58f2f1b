/* Bytes to UTF-8. A byte order mark names the encoding; without one it is UTF-8 already. */
#pragma once
#include "lib/base/span.h"

/* Valid UTF-8 without the mark; a NUL or an invalid sequence becomes U+FFFD. Free the result. */
char *text_decode(const char *bytes, size_t length, GError **error);

/* The same for a stream, except that the sink gets NULs and invalid UTF-8 as they came. */
struct decoder *decoder_new(span_sink *sink, void *context);
void decoder_free(struct decoder *decoder);
typedef struct decoder decoder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(decoder_t, decoder_free)

/* The first piece must hold the whole mark. */
bool decoder_feed(struct decoder *decoder, struct span bytes, GError **error);
