/* One thing that is wrong, or worth knowing, and how much it matters. */
#pragma once
#include "lib/kernel/record.h"
#include "lib/policy/rule.h"

/* A comparison can hold hundreds of thousands, so the members are in order of size. */
struct finding {
    const char *rule; /* static: "occupancy", "spills", ... */
    char *message;    /* one line: what changed and what it costs */
    /* For a finding on a diagnostic: that record, and any policy text that would accept it. */
    const struct record *diagnostic;
    char *waiver;
    double cost; /* orders findings of one severity; larger is worse */
    enum verdict severity;
    /* What a waiver's ceiling must admit; METRIC_COUNT if it is not about a number. */
    enum metric metric;
    int32_t value;
    bool is_about_input; /* as its rule is */
    bool waived;
};

/* An array of struct finding that frees their texts. */
GArray *findings_new(void);

/* The result is valid until the next is added. */
struct finding *findings_add(GArray *findings, enum rule rule, enum verdict severity,
                             const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Puts the worst first, and returns its severity. */
enum verdict findings_sort(GArray *findings);

/* Of sorted findings. */
enum verdict findings_worst(const GArray *findings);

bool finding_is_of(const struct finding *finding, enum rule rule);
/* Whether it warns or fails because the code got worse, and not because of what the input lacks. */
bool finding_is_regression(const struct finding *finding);
/* Whether it objects to the step from the earlier record to the later, or would but for a waiver. A
 * broken budget says nothing of that step. */
bool finding_objects_to_change(const struct finding *finding);

/* Adds to the message, in brackets. */
void finding_remark(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Turns a failure into a warning, and says why. */
void finding_soften(struct finding *finding, const char *reason);

static inline struct finding *finding_at(const GArray *findings, size_t index)
{
    return &g_array_index(findings, struct finding, index);
}
