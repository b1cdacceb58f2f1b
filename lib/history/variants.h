/* A commit in all its variants. `builds` are all that it has. */
#pragma once
#include "lib/history/check.h"

/* The names of the variants that it still lacks, going by what the commits before it were built in.
 */
GPtrArray *variants_missing(struct session *session, const GPtrArray *builds);

struct variant_outcome {
    char *variant;
    enum verdict verdict;
    GError *refusal; /* why it has no verdict, or NULL */
};

/* Checks each, and returns the worst. `*outcomes` gets a struct variant_outcome for each variant.
 *
 * A job that names no variant stores the default one. So where there is a default one, that must be
 * judged, and the others count as far as they can be, once they have all their shards. Otherwise
 * all must be, though the missing ones only if `needs_missing`. A failure is returned even if some
 * variant could not be judged. */
struct check *variants_check(const struct check_request *request, const GPtrArray *builds,
                             bool needs_missing, GArray **outcomes, GError **error);
