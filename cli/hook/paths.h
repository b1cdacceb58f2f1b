/* Where a source or an object stands in its project. Free every result. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Absolute, with the links among its folders resolved. The file need not exist. */
char *path_resolve(const char *path);
/* What follows `folder` in `path`, or NULL if it lies elsewhere. Borrows from `path`. */
const char *path_within(const char *path, const char *folder);
/* The way from `folder` to `path`, both absolute. */
char *path_relative(const char *path, const char *folder);

/* The nearest folder at or above the absolute `path` that CMake has configured, or NULL. */
char *path_cmake_top(const char *path);
/* The resolved folder of sources that `top` was configured from. NULL if unknown, or for NULL. */
char *path_cmake_sources(const char *top);

/* A name for the resolved `path` that is the same in every checkout and build folder. */
char *path_source_name(const char *path);
/* The same, for a compiler that ran in the resolved folder `here`, which may be NULL. */
char *path_source_name_from(const char *path, const char *here);

/* Whether it lies where a build system compiles programs only to try the compiler. */
bool path_is_probe(const char *path);
