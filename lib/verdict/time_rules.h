/* The rules that rest on GPU time from profiles. */
#pragma once
#include "lib/verdict/judge.h"
#include "lib/verdict/kernel_rules.h"

/* Whether the two builds have profiles of their own whose times compare. */
bool request_has_times(const struct judge_request *request);

/* Whether the profiled GPU runs this code. Time does not belong to the kernel's other records. */
bool profile_ran(const struct profile *profile, const struct record *record);

/* All zero unless both builds timed the same launches of the kernel. */
struct time_change time_measure(const struct judge_request *request, const struct match *match);

/* Whether the change is too large to be noise. */
bool time_is_notable(const struct time_change *time);
/* "12.0 -> 15.5 us a launch, 29% slower" */
void time_append(GString *out, const struct time_change *time);

void judge_time(const struct kernel_check *check, const struct time_change *time);

/* Turns failures into warnings where the kernel takes less GPU time than the policy cares for. */
void soften_by_time_share(const struct kernel_check *check);
