/* Where a kernel stands in its source, and where it spills most. Lines move with every edit, so
 * they are no part of a record's identity. */
#pragma once
#include "lib/kernel/facts.h"

#define SOURCE_PATH_BYTES_MAX 4096

/* As one word of printable ASCII, which facts files and the store both hold. */
void source_lines_append(GString *out, const struct source_lines *lines);
/* The result lives as long as `facts`. NULL if the text is damaged. */
struct source_lines *source_lines_parse(struct facts *facts, const char *text);

/* Whether the file belongs to the toolkit, the system or an installed Python package, and so is not
 * the user's to change. */
bool source_is_library(const char *file);
