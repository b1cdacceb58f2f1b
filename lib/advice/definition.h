/* Finds where a kernel is defined, in its source or in the preprocessor's output, and changes its
 * launch bounds there. This reads the text around a name; it is no C++ parser. */
#pragma once
#include "lib/base/span.h"

struct definition {
    char *file; /* as the preprocessor's last marker names it; NULL in a source */
    int line;   /* of the kernel's name */
    /* Of its launch bounds. The texts are NULL if it has none. */
    int bounds_line;
    char *threads; /* the first argument */
    char *cluster; /* the third, or NULL */
    /* Offsets into the text. */
    size_t global_at;
    size_t bounds_at;
    size_t bounds_end;
};

/* Returns an array of struct definition: every kernel of that family that `source` defines, in CUDA
 * or as a Python function. */
GArray *definitions_find(GBytes *source, const char *family);

/* The family's name without its namespaces. */
const char *definition_word(const char *family);

/* The one whose name is nearest that line; NULL if none is near. With a `file`, only those count
 * whose own file has the same base name. */
const struct definition *definitions_nearest(const GArray *definitions, const char *file, int line);

/* "256, 2": the arguments of the definition's new launch bounds. NULL `threads` keeps its own. The
 * definition may be NULL if `threads` is not. */
char *definition_bounds_arguments(const struct definition *definition, const char *threads,
                                  int min_blocks);

/* The preprocessor's output with those arguments in place of the definition's own launch bounds.
 * Every line keeps its number. */
GString *definition_set_bounds(struct span preprocessed, const struct definition *definition,
                               const char *arguments);
