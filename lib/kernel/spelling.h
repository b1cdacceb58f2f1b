/* Demanglers spell one name in different ways. These functions bring the ways together. */
#pragma once
#include "lib/base/span.h"

/* Appends a signature from cu++filt, a profiler or LLVM as GNU's demangler spells it, as far as
 * the text tells: "k<(bool)1, const float>(T2 *)" becomes "k<true, float const>(float const*)".
 * GNU's own spelling stays as it is. */
void spelling_append_gnu(GString *out, const char *signature);

enum namespaces {
    NAMESPACES_KEPT,
    NAMESPACES_DROPPED,
};

/* Appends part of a signature in GNU's spelling without what some tools leave out: the types of
 * numbers, the parameters of functions that it mentions, and blanks. `true` becomes 1. */
void spelling_append_loose(GString *out, struct span text, enum namespaces namespaces);
