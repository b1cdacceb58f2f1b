/* The paths in line tables, which are those of the machine that compiled the code. */
#pragma once
#include "lib/kernel/source_lines.h"

/* A name for the file that is the same in every checkout: as path_source_name gives it or, for code
 * that was compiled elsewhere, that of the project's file with the same last parts. Free it. */
char *source_path_shorten(const char *path);

/* Does that to the source lines of all records. */
void source_paths_shorten(struct facts *facts);

/* The text of a file that a line table or a shortened name names, or NULL. */
GBytes *source_path_read(const char *path);
