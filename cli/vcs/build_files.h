/* The scripts of a project's build, as far as their text shows what they do to device code. */
#pragma once
#include "cli/vcs/checkout.h"

bool build_file_is_makefile(const char *path);
/* A Makefile, CMakeLists.txt, setup.py or the like. */
bool build_file_is_script(const char *path);

/* Matches the lines of such a script that may set a compiler's flags. */
GRegex *build_file_flags_pattern(void);

/* From each folder's name in the repository ("." for the top) to a digest of the flags that its
 * scripts set, as a uint64_t. Scripts that others include count for the top. */
GHashTable *build_files_digest_flags(const struct checkout *checkout);
