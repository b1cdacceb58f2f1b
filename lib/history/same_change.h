/* Whether a build makes the change that was triaged in another, as after a rebase, a squash, a
 * merge or a cherry-pick. */
#pragma once
#include "lib/kernel/source_versions.h"
#include "lib/match/match.h"
#include "lib/store/triage.h"
#include "lib/verdict/assess.h"

/* `build` need not be stored, and may then have `fresh_versions`. It borrows them all. */
struct change_tracker *change_tracker_new(struct session *session, const struct build *build,
                                          const struct source_versions *fresh_versions,
                                          const struct build *baseline, struct assessor *assessor);
void change_tracker_free(struct change_tracker *tracker);

/* `match` is the kernel or diagnostic in the baseline and in the build. In doubt, false. */
bool is_same_change(struct change_tracker *tracker, const struct triage *triage,
                    const struct match *match);
