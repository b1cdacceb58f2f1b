/* The rules that rest on GPU time: from a measurement, or from a profile of each build. */
#pragma once
#include "lib/verdict/comparison.h"
#include "lib/verdict/launch_pair.h"
#include "lib/verdict/profile_doubt.h"

/* Whether a kernel whose records are equal could still have changed in its time or launches. */
bool request_has_times(const struct judge_request *request);

/* Pairs a kernel with the one that it was timed against, whose launches it took over. */
void time_pair_measured(const struct judge_request *request, GArray *matches);

/* All zero unless this very change of the kernel was timed. */
struct time_change time_measure(const struct judge_request *request, const struct match *match);

/* Whether it is worth a line, though the kernel's figures are the same. */
bool time_is_notable(const struct time_change *time);

/* The fraction by which a measured kernel may be slower. */
double time_threshold(const struct settings *settings);
void judge_time(const struct kernel_check *check, const struct time_change *time);

/* Comes after all other rules. Turns failures into warnings where the kernel was measured no
 * slower, or takes less GPU time than the policy cares for; or says why the profile does not. */
void weigh_by_profile(struct assessor *assessor, struct change *change);

/* What the profile and its measurement say of the build as a whole. */
void judge_measurement(struct comparison *comparison, const struct judge_request *request);
