/* With -rdc, an object's numbers are provisional until a device link, which has a record of its
 * own. The arrays here hold `struct record_file *`. */
#pragma once
#include "cli/hook/record_file.h"

typedef bool path_filter(const char *path, void *data);
/* A build may run the device link without the launcher, but its output holds the final numbers.
 * Appends to `files` a stand-in for each such output among the `paths` that `may_count`. */
void device_link_add_unrecorded(GPtrArray *files, const GPtrArray *paths, path_filter *may_count,
                                void *data);

/* Gives the kernels of relocatable objects their final numbers, and notes those that stay
 * provisional. A link keeps only the kernels that no object accounts for, and not even those if
 * it was made from one of the `stale` files. Objects then borrow from their links. */
void device_link_apply(const GPtrArray *files, const GPtrArray *stale, struct facts *notes);
