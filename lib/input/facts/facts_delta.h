/* A facts file compressed against an earlier one, as by `zstd --patch-from`. Neighbouring builds
 * differ in a few rows, so that takes a hundredth of the space. */
#pragma once
#include <glib.h>

/* With a NULL `base` the result is an ordinary zstd file. */
GBytes *facts_delta_encode(GBytes *text, GBytes *base, GError **error);
/* Fails if the bytes are damaged, or were made against another base. */
GBytes *facts_delta_decode(GBytes *delta, GBytes *base, GError **error);
