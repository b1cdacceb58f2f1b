/* Looks up records by symbol, to spare loading a whole set. */
#pragma once
#include "lib/store/rows.h"

/* Whether the set has a record, not among those `loaded`, with the symbol of one of `records`. */
bool store_set_has_namesake(struct session *session, int64_t set_id, const GPtrArray *records,
                            const struct facts *loaded);
