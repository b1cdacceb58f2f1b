/* Finds the waivers that a build has outgrown. */
#pragma once
#include "lib/verdict/assess.h"

/* Appends to `notes` (which frees them) a sentence for each waiver that applies to some of the
 * named `facts`, none of which comes near any of its ceilings. */
void waivers_note_unneeded(const struct policy *policy, const struct facts *facts,
                           GPtrArray *notes);
