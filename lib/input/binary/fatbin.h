/* Fat binaries: the cubins and PTX that nvcc makes of one source, for several architectures. */
#pragma once
#include "lib/input/binary/code.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* Appends a struct code_entry for each entry of the fat binaries that fill `part`,
 * reading only their headers. Their texts are kept in `texts`. */
bool fatbin_list(struct file_part part, GArray *entries, GStringChunk *texts, GError **error);

/* The length of the fat binary that `rest` starts with; 0 if it would end beyond that. */
uint64_t fatbin_measure(struct file_part rest);
/* The `fatbin` of entries that are to follow these. */
unsigned fatbin_next_number(const GArray *entries);
