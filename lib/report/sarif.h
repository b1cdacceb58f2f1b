/* A comparison as SARIF 2.1.0, in the form that GitHub code scanning takes. */
#pragma once
#include "lib/report/verdict_view.h"

/* GitHub shows no more than this, and refuses a file with far more. */
#define SARIF_RESULTS_MAX 5000

/* Gives the text of a file in the checkout, or NULL. */
typedef GBytes *checkout_reader(const char *path);

/* Both arrays hold struct change_view. GitHub closes every alert that an upload for the default
 * branch leaves out, so that one also needs the regressions that are still open. */
json_t *sarif_of_comparison(const struct verdict_view *view, const GPtrArray *changes,
                            const GPtrArray *open_regressions, checkout_reader *read_file);
