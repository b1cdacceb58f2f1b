/* Compiles a kernel with other launch bounds: every step quickly from its PTX, and then the one to
 * be suggested from its source. */
#pragma once
#include "cli/advice/jobs.h"
#include "cli/advice/kernel_code.h"
#include "lib/advice/tuning.h"

/* Keeps each file's PTX and preprocessed source for as long as it lives. */
struct trials *trials_new(struct jobs *jobs, const struct kernel_codes *codes,
                          const struct facts *facts);
void trials_free(struct trials *trials);
typedef struct trials trials_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trials_t, trials_free)

/* Obtains the PTX of these records, where there is a way. */
bool trials_prepare(struct trials *trials, const GPtrArray *records, GError **error);

/* Of a prepared record: whether launch bounds can be tried on it, and if so where it is defined,
 * as far as that is known. */
bool trials_can_try(struct trials *trials, const struct record *record, struct source_line *place);

/* Fills in the results of a planned tuning, its choice and its text. */
bool trials_run(struct trials *trials, struct tuning *tuning, GError **error);
