/* Paths on this machine. Free every result that is not const. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Absolute, with the links among its folders resolved. The file need not exist. */
char *path_resolve(const char *path);
/* What follows `folder` in `path`, or NULL if it lies elsewhere. Borrows from `path`. */
const char *path_within(const char *path, const char *folder);
/* The way from `folder` to `path`, both absolute. */
char *path_relative(const char *path, const char *folder);

/* The nearest folder at or above the absolute `path` that CMake has configured, or NULL. */
char *path_cmake_top(const char *path);

/* The last part. */
const char *path_name(const char *path);
/* `suffixes` is like ".cu .cuh". */
bool path_has_suffix(const char *path, const char *suffixes);
/* How many of their last parts are the same. */
int path_common_ending(const char *left, const char *right);

#define PATH_SECOND INT64_C(1000000000)
#define PATH_ABSENT (-1)
/* When the file was last modified, in nanoseconds; or PATH_ABSENT. */
int64_t path_time(const char *path);

/* Whether it lies where a build system compiles programs only to try the compiler. */
bool path_is_probe(const char *path);

/* The contents of a regular file, or NULL: a pipe might never end. `length` may be NULL. */
char *path_read(const char *path, gsize *length);
