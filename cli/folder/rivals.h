/* What follows from the other pieces of the same source: configurations side by side, older
 * versions of a library, and folders that a command did not build. */
#pragma once
#include "cli/folder/survey.h"

/* Names the configuration of each piece whose folders show one. */
void rivals_name_configurations(struct survey *survey);

/* Leaves out the pieces that another has taken the place of. Call once standings are decided. */
void rivals_leave_out(struct survey *survey);
