/* Reads one unpacked file, a log or a facts file, from pieces of any size. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/facts.h"

/* Borrows `facts`, which nothing else may add to until the reader is finished. */
struct text_reader *text_reader_new(struct facts *facts);
void text_reader_free(struct text_reader *reader);
typedef struct text_reader text_reader_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(text_reader_t, text_reader_free)

/* A piece may end anywhere, except within a byte order mark. */
bool text_reader_feed(struct text_reader *reader, struct span piece, GError **error);
bool text_reader_finish(struct text_reader *reader, GError **error);
