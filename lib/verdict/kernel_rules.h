/* The rules on one kernel's numbers. */
#pragma once
#include "lib/verdict/assess.h"
#include "lib/verdict/finding.h"

struct trial {
    struct assessor *assessor;
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;
    struct settings settings; /* the policy's for `after` */
    GArray *findings;         /* is added to */
};

/* Launchability, and occupancy on every target. */
void judge_occupancy(const struct trial *trial);
/* Spills, local memory and registers. */
void judge_growth(const struct trial *trial);
void judge_budgets(const struct trial *trial);

void judge_occupancy_budget(const struct trial *trial);

/* Of a worsening by `amount`: the rule's own severity, or the minor one below its threshold. */
enum verdict trial_severity(const struct trial *trial, enum rule rule, enum metric metric,
                            int64_t amount);

/* Takes over `message`. */
void trial_add(const struct trial *trial, enum rule rule, enum verdict severity, GString *message,
               enum metric metric, int32_t value, double cost);
