/* Temporary files. They lie beside the database, because /tmp is often memory. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* A name that is not in use. */
char *scratch_path(const char *database_path);
/* A file without a name, or -1. */
int scratch_open(const char *database_path, GError **error);
/* Removes what a killed daemon left. */
void scratch_sweep(const char *database_path);
