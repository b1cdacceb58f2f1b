/* A kernel in two builds, and how it was recognised. */
#pragma once
#include "lib/kernel/record.h"

enum match_tier {
    MATCH_NONE,
    MATCH_SYMBOL,
    MATCH_KEY,
    MATCH_PARAMETERS,
    MATCH_TEMPLATE,
    MATCH_ALIAS,
    MATCH_CODE,
    /* match_records does not give these, which are only likely. */
    MATCH_INSTANTIATION,
    MATCH_NAME,
    MATCH_FILE,
};

struct match {
    const struct record *before; /* NULL: added. May recur: one kernel can become several. */
    const struct record *after;  /* NULL: removed. Never recurs. */
    enum match_tier tier;
    bool doubtful;
};

/* "Debug" or "Release" for a kernel of a build folder, or NULL. Those of two are never paired. A
 * JIT kernel's configuration is another matter: it has no source, and may change. */
static inline const char *build_configuration(const struct record *record)
{
    return record->source ? record_configuration(record) : NULL;
}
