/* The numbers of two records, made comparable: tools and versions print different things. */
#pragma once
#include "lib/kernel/metric.h"

bool usage_is_spilling(const struct record *record);
struct figures usage_compare(const struct record *before, const struct record *after,
                             enum metric metric);

/* Whether any number that both records state differs. With `out`, describes each difference. */
bool usage_differs(const struct record *before, const struct record *after, GString *out);
/* Whether one of those can cost speed. */
bool usage_differs_notably(const struct record *before, const struct record *after);
