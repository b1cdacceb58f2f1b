/* A build with its baseline and its verdict, as check_run leaves it. */
#pragma once
#include "lib/history/stored_verdict.h"

/* It borrows the build, and the request's policy and fresh records. There is no baseline build for
 * a first build that is allowed, and perhaps none for a failed one, which fails against anything.
 */
struct check {
    const struct build *build;
    struct baseline baseline;
    struct policy *stored_policy;
    struct profile *given_profile;
    struct stored_verdict *verdict;
};
