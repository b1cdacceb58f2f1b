/* The names of kernels that earlier builds had and a later one lacks: renamed or removed. */
#pragma once
#include "lib/history/kernel_table.h"
#include "lib/kernel/search.h"

struct former_kernel {
    struct record record; /* as it was last seen */
    int64_t last_build_id;
};

/* An array of up to `limit` struct former_kernel that the search finds, the last seen first.
 * `table` is the build's, and `facts` holds what the records point to. */
GArray *former_kernels_find(struct session *session, const struct build *build,
                            const struct kernel_table *table, const struct search *search,
                            size_t limit, struct facts *facts);
