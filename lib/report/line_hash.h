/* The fingerprint that GitHub's upload-sarif action computes for a line of a file. It warns of a
 * result that states any other. */
#pragma once
#include <glib.h>

/* Returns an array with "HASH:OCCURRENCE" for each line, from line 1, that frees them. */
GPtrArray *line_hashes(GBytes *text);
