/* What a check could not see. */
#pragma once
#include "lib/history/checked_build.h"

/* Adds to the verdict's notes what was doubtful in the build's input, how much of it was carried
 * and whether that may be out of date, and which kernels neither it nor its baseline has any more.
 */
void coverage_add_notes(struct session *session, struct ancestry *ancestry,
                        const struct check *check);
