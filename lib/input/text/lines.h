/* Cuts a stream into lines, in bounded memory. LF, CRLF and a lone CR each end one. */
#pragma once
#include "lib/base/span.h"

struct line {
    struct span text;
    bool plain;        /* only printable ASCII */
    bool unterminated; /* the input ends here, without a line break */
    bool overlong;     /* a piece of a line over the limit; pieces overlap a little */
};

struct line_splitter {
    bool (*sink)(void *context, const struct line *line, GError **error);
    void *context;
    size_t limit_bytes; /* the sink may change it */
    int64_t number;     /* of the current line, from 1 */

    GString *partial;
    size_t overlong_bytes;
    bool after_cr;
};

void line_splitter_init(struct line_splitter *splitter);
void line_splitter_clear(struct line_splitter *splitter);
/* Accepts pieces of any size, and keeps no pointer to them. */
bool line_splitter_feed(struct line_splitter *splitter, struct span piece, GError **error);
bool line_splitter_finish(struct line_splitter *splitter, GError **error);

/* The text as a terminal would show it, as valid UTF-8 in `buffer`: without colours and control
 * characters, and with typographic quotes and blanks made plain. */
struct span line_clean(struct span text, GString *buffer);
