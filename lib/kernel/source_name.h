/* What the `source` of a record says. Inputs spell one file in several ways. */
#pragma once
#include <stdbool.h>

/* The path without its folders. */
const char *source_file_name(const char *path);

/* Whether both could be one source: "src/k.cu", "k.cu.o" and "k.o". */
bool source_stems_agree(const char *left, const char *right);

/* A kernel whose source is not in the project has its library's name instead. This gives that name
 * for a path, "libm.so" for "lib/libm.so.6", or NULL if it is no library's. Free it. */
char *source_of_library(const char *path);
/* Takes NULL. */
bool source_names_library(const char *source);
