/* What the rules on instructions share while they judge one kernel. */
#pragma once
#include "lib/kernel/code_summary.h"
#include "lib/verdict/code_estimate.h"
#include "lib/verdict/kernel_check.h"

#define SHUFFLES_OF_A_REDUCTION 4
#define FP64_BURDEN_TO_EXPLAIN 0.1
#define FP64_BURDEN_TO_FAIL 0.25
/* A share must multiply by this for its instructions to have entered a loop. One that a new outer
 * loop encloses with all the rest keeps its share. */
#define SHARE_GROWTH_INTO_LOOP 4

enum strength {
    STRENGTH_WEAK, /* a minor finding: timings do not show that it usually costs */
    STRENGTH_FULL,
};

struct code_check {
    const struct kernel_check *check;
    struct code_pair pair;
    const int32_t *before, *after;
    double cost_ratio;
    bool has_other_flags; /* the report then opens with that cause */
    bool is_explained;    /* some finding already gives the cause of a higher cost */
    bool has_suspect;     /* a warning gives a cause, which stands unless a costly one is named */
};

/* What a waiver's ceiling bounds. It is taken for a kilobyte of data, since worse code is often
 * unrolled less, and so has lower counts. */
int32_t code_figure(enum rule rule, const int32_t *counts);

/* The message gives what was seen and then, after a colon, a guess at its cause. */
G_GNUC_PRINTF(4, 5)
void code_report(struct code_check *code, enum rule rule, enum strength strength,
                 const char *format, ...);
enum strength full_if(bool condition);

bool count_is_new(const struct code_check *code, enum code_count count);
bool share_multiplies(const struct code_check *code, enum code_count count);
