/* Prints a comparison, for the commands that judge. */
#pragma once
#include "cli/command.h"

#define VERDICT_FORMATS "text,json,markdown,csv,junit,sarif"

/* --all. */
extern const struct option_spec verdict_options[];

/* Prints a comparison in the chosen format as its changes arrive. `extras`, which may be NULL, has
 * members that the CLI adds to it, such as "url". */
struct verdict_printer *verdict_printer_new(const struct invocation *invocation, json_t *extras);
void verdict_printer_free(struct verdict_printer *printer);
typedef struct verdict_printer verdict_printer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(verdict_printer_t, verdict_printer_free)

/* Sets "limit" where the format shows only the worst changes. */
void verdict_printer_set_limit(const struct verdict_printer *printer, json_t *params);
const struct row_sink *verdict_printer_sink(struct verdict_printer *printer);
/* Call it once the sink has had everything. Returns the exit status. */
int verdict_printer_finish(struct verdict_printer *printer);

/* All of that for a comparison that is in memory, whose changes it takes out. */
int verdict_print(const struct invocation *invocation, json_t *comparison);
