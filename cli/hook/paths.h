/* Where a source or an object stands in its project. Free every result. */
#pragma once
#include "cli/path.h"

/* The resolved folder of sources that `top` was configured from. NULL if unknown, or for NULL. */
char *path_cmake_sources(const char *top);

/* A name for the resolved `path` that is the same in every checkout and build folder. */
char *path_source_name(const char *path);
/* The same, for a compiler that ran in the resolved folder `here`, which may be NULL. */
char *path_source_name_from(const char *path, const char *here);
