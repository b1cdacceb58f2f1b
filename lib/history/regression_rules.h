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

/* False for a kernel that was removed, or that stays as it was and is only over its budget. */
bool change_is_news(const struct change *change);

/* The worst of the sorted `findings` that says that the code got worse, or NULL. A kernel that
 * still has a budget's regression does not get a second one from a budget. */
const struct finding *regression_cause(const GArray *findings, bool has_budget_regression);

enum persistence {
    PERSISTS_NOT,
    PERSISTS_BY_RULE,
    PERSISTS_BY_BUDGET,
};

/* Whether a later record of the kernel is still as much worse than `before`. A record that cannot
 * show the contrary, being ambiguous or without the figure, is taken to be. */
enum persistence worsening_persists(const struct worsening *worsening, const struct record *later,
                                    struct assessor *assessor);
