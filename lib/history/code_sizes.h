/* The code size of each source file, build after build. */
#pragma once
#include "lib/store/timeline.h"

#define SIZE_UNKNOWN (-1)

struct file_sizes {
    char *source; /* NULL for the kernels that name no file */
    /* One for each build of the timeline: 0 without kernels, SIZE_UNKNOWN if any lacks its size. */
    int64_t *bytes;
};

/* An array of struct file_sizes, the largest in the newest build first. `arch` may be NULL. */
GArray *code_sizes_by_file(struct session *session, const struct timeline *timeline,
                           const char *arch);
