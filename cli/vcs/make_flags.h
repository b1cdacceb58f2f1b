/* What an edit of a Makefile does to the flags that shape device code. Make itself rebuilds nothing
 * for that. This goes by the words of nvcc's recipes, and of the variables that they use. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The first lines of the rules, and the names of the variables for nvcc's flags, that both texts
 * have with different flags. */
GPtrArray *make_flags_compare(const char *before, const char *after);

/* Whether one of those `changes` bears on the compile of a source with that last part. */
bool make_flags_bear_on(const GPtrArray *changes, const char *file_name);
