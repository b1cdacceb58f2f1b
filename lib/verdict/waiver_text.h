/* Writes the waivers that would accept a failure. */
#pragma once
#include "lib/verdict/comparison.h"

/* A section that accepts the sorted `findings`, or NULL if none of them fails. */
char *waiver_text(const struct record *record, const GArray *findings);
char *waiver_text_for_diagnostic(const struct record *diagnostic, const char *kind);

/* Sections that together accept every failure that can be waived. Where exact ones would be many,
 * each covers a kernel on all its architectures, or a whole template, or at last every kernel. */
GPtrArray *waiver_texts_folded(const struct comparison *comparison);
