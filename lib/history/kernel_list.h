/* A build's kernels as they are listed: filtered, grouped and sorted. */
#pragma once
#include "lib/history/kernel_table.h"
#include "lib/kernel/search.h"
#include "lib/verdict/assess.h"

enum kernel_subset {
    ONLY_ALL,
    ONLY_SPILLING,
    ONLY_AMBIGUOUS,
    ONLY_CARRIED,
    ONLY_FUNCTIONS,
};

enum kernel_grouping {
    GROUP_NONE,
    GROUP_FAMILY,
    GROUP_SOURCE,
};

enum kernel_sort {
    SORT_NAME,
    SORT_SOURCE,
    SORT_ARCH,
    SORT_HEADROOM,
    SORT_TIME_SHARE,
    SORT_KERNEL_COUNT, /* this and the next are for groups */
    SORT_SPILLING_COUNT,
    SORT_METRIC,
};

/* A text that is NULL selects everything. */
struct kernel_query {
    const struct search *search;
    const char *arch;
    const char *family;
    const char *source;
    enum kernel_subset only;
    enum kernel_grouping group;
    enum kernel_sort sort;
    enum metric metric; /* for SORT_METRIC */
    bool descending;
};

struct kernel_group {
    const char *name; /* empty for kernels without a family or source */
    int32_t kernel_count;
    int32_t spilling_count;
    int32_t max_registers;
    double min_occupancy; /* negative if unknown */
    double time_share;
    int64_t sums[METRIC_COUNT];
    int32_t counts[METRIC_COUNT]; /* of the kernels that state each */
};

struct kernel_entry {
    const struct record *record; /* of a group: its first */
    struct kernel_group *group;  /* or NULL */
    const char *text;            /* what it is sorted by where `number` is equal */
    int32_t number;
};

/* These return arrays of struct kernel_entry, which borrow from the table. */
GArray *kernel_list(const struct kernel_table *table, struct assessor *assessor,
                    const struct kernel_query *query);

/* The kernels that the fewest more registers would cost occupancy. Among those that are close, the
 * ones that take most GPU time come first. `arch` may be NULL. */
GArray *kernel_list_near_cliff(const struct kernel_table *table, struct assessor *assessor,
                               const char *arch, size_t limit);
