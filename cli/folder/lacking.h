/* What a build should have made, and has not. Each such thing becomes an out-of-date piece. */
#pragma once
#include "cli/folder/survey.h"

void lacking_add(struct survey *survey, const char *path, const char *source, const char *reason);

/* `renamed` has the new names of left-over objects' sources. Needs the survey's `edits`. */
void lacking_add_compiles(struct survey *survey, const GPtrArray *renamed);
