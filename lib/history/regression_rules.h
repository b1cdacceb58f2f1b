/* When the judge's findings begin a regression, and how long it lasts. The regression index and
 * blame both go by these rules. */
#pragma once
#include "lib/verdict/judge.h"

/* A kernel or device function that got worse from one build to the next. */
struct worsening {
    const struct record *before; /* NULL for a new kernel */
    const struct record *after;
    enum verdict severity;
};

/* Whether the compiler's figures differ, whatever the code. `before` may be NULL. */
bool figures_are_news(const struct record *before, const struct record *after);
/* Whether the rules, budgets apart, find `later` worse with at least this severity. */
bool record_is_worse(struct assessor *assessor, const struct record *earlier,
                     const struct record *later, enum verdict severity);

/* The worst of the sorted `findings` that says that the code got worse, or NULL. A kernel that
 * still has a budget's regression does not get a second one from a budget. */
const struct finding *regression_cause(const GArray *findings, bool has_budget_regression);

/* The same for a change. Only new figures make a regression of a budget that was broken already. */
const struct finding *change_cause(const struct change *change, bool has_budget_regression);

/* Time against the earlier build's, in these parts of it. */
#define TIME_RATIO_ONE 1000
/* UNKNOWN if it was not measured. */
int32_t change_time_ratio(const struct change *change);
/* Whether it is slower than `reference` by more than noise. */
bool time_ratio_exceeds(double ratio, double reference);

enum persistence {
    PERSISTS_NOT,
    PERSISTS_BY_RULE,
    PERSISTS_BY_BUDGET,
};

/* Whether a later record of the kernel is still as much worse than `before`. A record that cannot
 * show the contrary, being ambiguous or without the figure, is taken to be. */
enum persistence worsening_persists(const struct worsening *worsening, const struct record *later,
                                    struct assessor *assessor);
