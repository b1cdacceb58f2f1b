/* How some kernels got worse between a good and a bad build, and whether a third build shows it. */
#pragma once
#include "lib/verdict/judge.h"

struct symptom_request {
    const char *pattern;
    const char *arch; /* NULL: any */
    const struct policy *policy;
    struct assessor *assessor;
    const struct facts *good; /* named, as all facts here */
};

/* The findings against the good build, as an array of objects with name, arch, rule, severity and
 * message: those of the worst severity, or with none any growth in registers. With `like`, the
 * findings that are of a rule, severity and architecture in it. */
json_t *symptom_find(const struct symptom_request *request, const struct facts *facts,
                     const json_t *like);

/* Whether a build has the kernel, under its name or as the successor of the good build's. */
bool symptom_has_kernel(const struct symptom_request *request, const struct facts *facts);
