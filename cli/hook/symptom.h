/* How some kernels got worse between a good and a bad build, and whether a third build shows it. */
#pragma once
#include "lib/verdict/judge.h"

struct symptom_request {
    const char *pattern;
    const char *arch; /* NULL: any */
    const struct policy *policy;
    const struct launch_overrides *overrides;
    const struct facts *good; /* named, as all facts here */
};

struct symptom {
    char *name;
    char *arch;
    const char *rule;
    enum verdict severity;
    char *message;
};

/* Returns an array of struct symptom: the judge's worst findings on the kernels since the good
 * build or, if it has none, any growth in registers. With `like`, only those count that share rule,
 * severity and architecture with one of its symptoms. Returns NULL if the build lacks the kernels,
 * under their own names and as successors of the good build's. */
GArray *symptoms_find(const struct symptom_request *request, const struct facts *facts,
                      const GArray *like);

/* Whether the pattern names a kernel of this build. */
bool symptom_names_any(const struct symptom_request *request, const struct facts *facts);
