/* The code size of each source file, build after build. */
#pragma once
#include "lib/store/timeline.h"

#define SIZE_UNKNOWN (-1)

struct file_sizes {
    char *source; /* NULL for the kernels that name no file */
    char *family; /* those have a row for each template; else NULL */
    /* One for each build of the timeline: 0 without kernels, SIZE_UNKNOWN if any lacks its size. */
    int64_t *bytes;
};

/* From the first build to the last. False if either size is unknown. */
bool file_growth(const struct file_sizes *file, int length, int64_t *bytes);

enum size_order {
    BY_SIZE, /* in the newest build */
    BY_GROWTH,
};

/* An array of struct file_sizes, the largest first. `arch` may be NULL. */
GArray *code_sizes_by_file(struct session *session, const struct timeline *timeline,
                           const char *arch, enum size_order order);
