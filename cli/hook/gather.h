/* Collects what build folders hold into one build: the launcher's record files, and any binaries
 * that those do not describe. */
#pragma once
#include "lib/input/input.h"

/* Adds to `facts` the records that still describe an output below `folders` (ended by NULL),
 * finished as by input_finish, and gives the other files to `input`, which reads into the same
 * facts. What is left out is noted. `journal`, unless NULL, is a folder with copies of the record
 * files just written: they count wherever their outputs are, or were. */
bool gather_folders(const char *const *folders, const char *journal, struct facts *facts,
                    struct input *input, GError **error);
