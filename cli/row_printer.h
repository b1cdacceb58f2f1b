/* Prints an operation's result as JSON or CSV while its rows arrive, so that they are never all in
 * memory. */
#pragma once
#include "cli/command.h"

/* `format` is "json" or "csv". */
struct row_printer *row_printer_new(const struct operation *operation, const char *format);
void row_printer_free(struct row_printer *printer);
typedef struct row_printer row_printer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(row_printer_t, row_printer_free)

const struct row_sink *row_printer_sink(struct row_printer *printer);
/* Call it once the sink has had everything. */
void row_printer_finish(struct row_printer *printer);
