/* Chooses which of a comparison's changes are listed. The verdict does not depend on it. */
#pragma once
#include "lib/verdict/comparison.h"

enum change_class {
    CLASS_ALL,
    CLASS_FAIL,
    CLASS_WARN,
    CLASS_CHANGED,
    CLASS_ADDED,
    CLASS_REMOVED,
    CLASS_LOST, /* missing from a build that may only not show it */
    CLASS_COUNT,
};
#define CHANGE_CLASS_NAMES "all fail warn changed added removed lost"

/* A NULL text lets every change through. */
struct change_filter {
    const char *search;
    const char *arch;
    const char *family;
    enum change_class show;
    size_t offset;
    size_t limit;
};

struct change_selection {
    GPtrArray *matching;        /* const struct change *: all that the filter lets through */
    GPtrArray *page;            /* those within its offset and limit, which count from the worst */
    size_t counts[CLASS_COUNT]; /* as if `show` were not given */
};

/* Both arrays are in the comparison's order. */
struct change_selection change_select(const struct comparison *comparison,
                                      const struct change_filter *filter);
void change_selection_clear(struct change_selection *selection);
typedef struct change_selection change_selection_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(change_selection_t, change_selection_clear)

/* Adds the change to the count of each class that it belongs to. */
void change_count(const struct change *change, size_t counts[CLASS_COUNT]);
