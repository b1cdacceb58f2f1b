/* What every rule on one kernel works with. */
#pragma once
#include "lib/verdict/assess.h"
#include "lib/verdict/finding.h"

/* One kernel or device function in two builds, and what has been found so far. */
struct kernel_check {
    struct assessor *assessor;
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;
    struct settings settings;       /* the policy's for `after` */
    const struct kernel_runs *runs; /* the profile's, or NULL */
    GArray *findings;               /* is added to */
};

struct kernel_check check_open(struct assessor *assessor, const struct record *before,
                               const struct record *after, GArray *findings);

/* Of a worsening by `amount`: the rule's own severity, or the minor one below its threshold. */
enum verdict check_severity(const struct kernel_check *check, enum rule rule, enum metric metric,
                            int64_t amount);

/* Takes over `message`. The result is valid until the next is added. */
struct finding *check_add(const struct kernel_check *check, enum rule rule, enum verdict severity,
                          GString *message, enum metric metric, int32_t value, double cost);
