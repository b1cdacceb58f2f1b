/* Device code that a file holds as data: what bin2c, .incbin or include_bytes! put there. */
#pragma once
#include "lib/input/binary/code.h"

/* Appends a struct code_entry for each cubin and PTX text in `data`, within a fat binary or on its
 * own. Their texts are kept in `texts`. */
bool embedded_list(struct file_part data, GArray *entries, GStringChunk *texts, GError **error);

/* Whether a fat binary starts anywhere in the file, be it whole or not. */
bool embedded_has_trace(struct file_part file);
