/* The listing of `cuobjdump -res-usage`. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/facts.h"

/* Starts zeroed. */
struct cuobjdump_reader {
    const char *announced_arch; /* by a fat binary, for its next listing */
    const char *arch;
    bool in_listing;
    char *function; /* named, and awaiting its numbers */
};

/* Reads a line in which a word of the listing starts at `cue`; false if it is no such line. */
bool cuobjdump_read(struct cuobjdump_reader *reader, struct span line, const char *cue,
                    bool unterminated, struct facts *facts);

/* Reports a function left without numbers, and frees what the reader holds. */
void cuobjdump_finish(struct cuobjdump_reader *reader, struct facts *facts);
