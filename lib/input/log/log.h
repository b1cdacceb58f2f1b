/* Reads a build log, line by line, into facts. */
#pragma once
#include "lib/input/text/lines.h"
#include "lib/kernel/facts.h"

/* Borrows `facts`, which nothing else may add to until the parser is finished. */
struct log_parser *log_parser_new(struct facts *facts);
void log_parser_free(struct log_parser *parser);

/* Fails only for compiler output on a line that is too long. */
bool log_parser_read(struct log_parser *parser, const struct line *line, GError **error);

/* Settles what only the whole log can show. */
void log_parser_finish(struct log_parser *parser);
