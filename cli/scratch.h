/* A temporary folder from which a library can be loaded. */
#pragma once
#include "lib/base/embedded.h"
#include "lib/base/temporary.h"

/* The new folder's path. It has neither blanks nor colons. */
char *scratch_folder_new(GError **error);
typedef char scratch_folder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scratch_folder_t, temporary_folder_remove)

/* Writes the library there, and returns its path. */
char *scratch_folder_add_library(const char *folder, const struct embedded_file *library,
                                 GError **error);

/* Has every program that gets this environment load the library. Takes over `environment`. */
char **scratch_preload(char **environment, const char *library);
