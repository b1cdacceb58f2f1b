/* The file that --output names. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Call it first, so that a mistake shows before a long run. */
bool profile_output_check(const char *path, GError **error);
bool profile_output_write(const char *path, const char *text, GError **error);
