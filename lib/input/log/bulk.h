/* Adds records in bulk. A large input otherwise spends a fifth of its time in page faults, so
 * its records and symbols go to huge pages; a small one takes no more memory than it needs. */
#pragma once
#include "lib/base/span.h"
#include "lib/kernel/facts.h"

/* Starts with only `facts` set. Owns nothing. */
struct bulk {
    struct facts *facts;
    size_t symbol_bytes;
    char *spare, *spare_end;
};

/* As facts_text. */
const char *bulk_symbol(struct bulk *bulk, struct span symbol);
/* As facts_add. */
struct record *bulk_add(struct bulk *bulk, const struct record *record);
