/* Decides for each piece whether it belongs to the build of the work tree as it is now. */
#pragma once
#include "cli/folder/survey.h"

/* Also adds an out-of-date piece for each output that the build should have made and lacks, and
 * for build files that are older than their scripts. */
void standing_decide(struct survey *survey);
/* For the build of some other tree, of which only its build system can say anything. */
void standing_decide_by_plan(struct survey *survey);

/* Decides for a device link, given one of the objects that it was linked from. Does nothing unless
 * standing_decide was called. */
void standing_hold_link(struct survey *survey, struct piece *link, const struct piece *part);
