/* Fat binaries: the cubins and PTX that nvcc makes of one source, for several architectures. */
#pragma once
#include "lib/input/binary/code.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* Appends a struct code_entry for each cubin and PTX text of the fat binaries that fill `part`,
 * reading only their headers. Their texts are kept in `texts`. */
bool fatbin_list(struct file_part part, GArray *entries, GStringChunk *texts, GError **error);
