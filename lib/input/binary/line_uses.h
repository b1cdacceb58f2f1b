/* Sums a function's spills, or its other uses of local memory, by source line. */
#pragma once
#include "lib/input/binary/cubin_function.h"
#include "lib/input/binary/line_table.h"

struct line_use {
    struct source_line place;  /* its file is NULL for code without a line */
    struct inline_chain chain; /* of the call of that line with the most bytes */
    int call_count;            /* of the distinct chains that lead to the line */
    int32_t store_bytes;
    int32_t load_bytes;
    int32_t loop_bytes; /* the part of both that lies in loops, or UNKNOWN */
};

enum line_choice {
    LINE_INNERMOST,
    LINE_USERS, /* as inline_chain_users_line */
};

/* `accesses` holds struct spill, of which those count that match `in_shared`; it may be NULL.
 * Returns an array of struct line_use, worst first, that borrows paths from the table. */
GArray *line_uses_sum(struct line_table *table, const struct cubin_function *function, int arch,
                      const GArray *accesses, bool in_shared, enum line_choice choice);

/* Lines in loops come first, and then those with more bytes. */
int line_use_compare(const struct line_use *left, const struct line_use *right);

/* The function's own line and its worst spills, to live as long as `facts`. NULL if the table,
 * which may be NULL, does not cover it. */
const struct source_lines *function_source_lines(struct line_table *table,
                                                 const struct cubin_function *function, int arch,
                                                 struct facts *facts);
