/* A comparison as SARIF 2.1.0, in the form that GitHub code scanning takes. */
#pragma once
#include "lib/base/json.h"

/* GitHub shows no more than this, and refuses a file with far more. */
#define SARIF_RESULTS_MAX 5000

/* Gives the text of a file in the checkout, or NULL. */
typedef GBytes *checkout_reader(const char *path);

/* `open_regressions` holds rows of the regression list, and may be NULL. GitHub closes every alert
 * that an upload for the default branch leaves out. */
json_t *sarif_of_comparison(const json_t *comparison, const json_t *open_regressions,
                            checkout_reader *read_file);

/* The source lines of a change or of a regression; NULL if they are unknown. */
json_t *sarif_subject_lines(const json_t *subject);
