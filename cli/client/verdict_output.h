/* Prints a comparison, for the commands that judge. */
#pragma once
#include "cli/command.h"

#define VERDICT_FORMATS "text,json,markdown,csv,junit,sarif,kernels,sources"

/* --all and --summary. */
extern const struct option_spec verdict_options[];

/* Prints a comparison in the chosen format as its changes arrive. `extras`, which may be NULL, has
 * members that the CLI adds to it, such as "url". */
struct verdict_printer *verdict_printer_new(const struct invocation *invocation, json_t *extras);
void verdict_printer_free(struct verdict_printer *printer);
typedef struct verdict_printer verdict_printer_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(verdict_printer_t, verdict_printer_free)

/* Sets the parameters that make a comparison list what the format shows. */
void verdict_printer_set_limit(const struct verdict_printer *printer, json_t *params);
/* Has the report offer no waiver and no `tune` if the kernels, read from `path`, prove to be
 * someone else's. It borrows both, and looks at them once they are named. */
void verdict_printer_ask_owner(struct verdict_printer *printer, const char *path,
                               const struct facts *facts);
const struct row_sink *verdict_printer_sink(struct verdict_printer *printer);
/* Call it once the sink has had everything. Returns the exit status. */
int verdict_printer_finish(struct verdict_printer *printer);
