/* Where a kernel stands in its source, and where it spills most. Lines move with every edit, so
 * they are no part of a record's identity. */
#pragma once
#include "lib/kernel/facts.h"

#define SPILL_LINES_KEPT 3
#define SOURCE_PATH_BYTES_MAX 4096

struct source_line {
    const char *file; /* relative if it lies in the project */
    int32_t line;
};

struct spill_line {
    struct source_line place;
    int32_t store_bytes;
    int32_t load_bytes;
    int32_t loop_bytes; /* how many of those lie in a loop */
};

struct source_lines {
    struct source_line own;
    const char *commit_url; /* of the stored build that they were loaded from, or NULL */
    int spill_count;
    struct spill_line spills[SPILL_LINES_KEPT]; /* worst first */
};

/* A copy that lives as long as `facts`. NULL stays NULL. */
struct source_lines *source_lines_copy(struct facts *facts, const struct source_lines *lines);

/* As one word of printable ASCII, which facts files and the store both hold. */
void source_lines_append(GString *out, const struct source_lines *lines);
/* The result lives as long as `facts`. NULL if the text is damaged. */
struct source_lines *source_lines_parse(struct facts *facts, const char *text);

/* Whether the file belongs to the toolkit, the system or an installed Python package, and so is not
 * the user's to change. */
bool source_is_library(const char *file);
