/* With -rdc, ptxas sees a kernel without its callees; the linker's numbers are the final ones. */
#pragma once
#include "lib/kernel/facts.h"

/* A note for a log of such a build. provisional_replace withdraws it if the linker spoke. */
#define PROVISIONAL_NOTE                                                                           \
    "This build links device code (-rdc), so these numbers leave out called functions and may "    \
    "be far too low. Add -Xnvlink -v to the device link, or use the launcher (ptxtrack cc)."

/* Gives each compiled kernel the numbers of its linked self. Doing it again changes nothing. */
void provisional_replace(struct facts *facts);
