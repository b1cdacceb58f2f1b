/* Which launch bounds are worth trying for a kernel's definition, and which of them to suggest. The
 * caller compiles them. */
#pragma once
#include "lib/kernel/source_lines.h"
#include "lib/verdict/judge.h"

/* The block size of a kernel that has no launch bounds, if no flag, policy or profile gives one.
 */
#define ASSUMED_BLOCK_SIZE 256

/* What one kernel became under one choice of launch bounds. */
struct tried_kernel {
    bool known;
    bool confirmed; /* compiled from source, and not from PTX alone */
    struct record record;
    double occupancy;
    enum verdict verdict;
    bool spills_more;
    char *problem;               /* why it does not pass cleanly, or NULL */
    const char *unmendable_rule; /* one that it fails whatever registers it may use, or NULL */
};

/* A kernel that the definition gives: an instantiation, for one architecture. */
struct tuned_kernel {
    const struct record *now;
    const struct record *before; /* in the build to compare with, or NULL */
    bool asked_for;              /* the others are only checked */
    bool untouched;              /* it has turned out to come from another definition */
    int32_t max_threads;
    struct tried_kernel current;
    struct tried_kernel *tried; /* one for each step */
};

enum tuning_outcome {
    TUNING_SUGGESTS,
    TUNING_NOT_NEEDED, /* it passes, and nothing is better */
    TUNING_NONE_PASSES,
};

struct tuning {
    struct assessor *assessor;
    const char *today;
    bool has_baseline;
    GArray *kernels;    /* struct tuned_kernel */
    GArray *steps;      /* int: least blocks per SM, ascending */
    bool keeps_threads; /* each kernel's existing launch bounds give its block size */
    bool assumes_threads;
    int present_blocks;       /* the most that the registers of those asked for allow as they are */
    struct source_line place; /* of the definition; its file is NULL if unknown */
    /* Set by tuning_choose. */
    enum tuning_outcome outcome;
    guint chosen;
    /* Set by the caller. */
    char *text;       /* "__launch_bounds__(256, 2)" */
    bool awaits_link; /* some of the code is relocatable */
    char *refusal;    /* why the compiler refused the edited source, or NULL */
};

struct tuning *tuning_new(struct assessor *assessor, const char *today, bool has_baseline);
void tuning_free(struct tuning *tuning);

static inline struct tuned_kernel *tuning_kernel(const struct tuning *tuning, size_t index)
{
    return &g_array_index(tuning->kernels, struct tuned_kernel, index);
}

/* Call once `kernels` is complete. Gives each its block size, and lists a step for each occupancy
 * that a number of registers could give one that is asked for. */
void tuning_plan(struct tuning *tuning);

/* Extends the steps from `*first` up to `*end`, which have been tried, by those to try next. Start
 * with none. False if no more matter. */
bool tuning_widen(const struct tuning *tuning, guint *first, guint *end);

/* Judges what a kernel became at a step. `compiled` has ptxas's numbers. */
void tuning_set_result(struct tuning *tuning, struct tuned_kernel *kernel, guint step,
                       const struct record *compiled, const struct packed_code *code_or_null,
                       bool callees_spill_more, bool confirmed);

/* Chooses among the steps that pass without new spills, as far as their results are known. Against
 * a baseline it takes the first occupancy that does; else the fewest spills and the best occupancy.
 */
void tuning_choose(struct tuning *tuning);

/* The loosest step that spills more, and whose estimate may thus hide a fix. False if none does. */
bool tuning_find_near_miss(const struct tuning *tuning, guint *step);
