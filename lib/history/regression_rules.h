/* When the judge's findings begin a regression, and how long it lasts. The regression index and
 * blame both go by these rules. */
#pragma once
#include "lib/verdict/judge.h"

/* Raise when these rules change: the store's regression list is then derived again. */
#define REGRESSION_RULES_VERSION 2

/* A set of budgets has a bit for each one's metric. */
#define ALL_BUDGETS UINT32_MAX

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

/* The worst of the sorted `findings` that says that the code got worse, or NULL. A budget that
 * still has a regression, as `listed_budgets` do, does not get a second one. */
const struct finding *regression_cause(const GArray *findings, uint32_t listed_budgets);

/* The same for a change. Only new figures make a regression of a budget that was broken already. */
const struct finding *change_cause(const struct change *change, uint32_t listed_budgets);

/* Time against the earlier build's, in these parts of it. */
#define TIME_RATIO_ONE 1000
/* UNKNOWN if it was not measured. */
int32_t change_time_ratio(const struct change *change);
/* Whether it is slower than `reference` by more than noise. */
bool time_ratio_exceeds(double ratio, double reference);

/* What is left of it in a later record of the kernel, worst first: the findings against `before`,
 * without those that other changes have brought. Free it. */
GArray *worsening_findings(const struct worsening *worsening, const struct record *later,
                           struct assessor *assessor);

/* Whether what is left is still as severe. A record that cannot show the contrary, being ambiguous
 * or without the figure, is taken to be so. If it is, adds the budgets that it still breaks to
 * `*budgets`, unless that is NULL. */
bool worsening_persists(const struct worsening *worsening, const struct record *later,
                        struct assessor *assessor, uint32_t *budgets);

/* Whether it has a part in a finding on a later record. */
bool worsening_adds_to(const struct worsening *worsening, const struct record *later,
                       const struct finding *finding, struct assessor *assessor);
