/* The instructions that a function gained and lost between two builds. */
#pragma once
#include "lib/advice/census.h"

enum line_change_kind {
    LINE_CHANGED, /* or new */
    LINE_GONE,    /* its place is in the earlier source */
    /* The earlier build has no lines. The tallies are all that this line has, of the kinds that the
     * function gained. */
    LINE_HOLDS_GAINED,
    LINE_HOLDS_COSTLY, /* there is no earlier code, so the tallies are those that rules look for */
};

struct line_change {
    enum line_change_kind kind;
    const struct census_line *line;
    GArray *tallies; /* the difference */
    double weight;
};

/* Borrows from both censuses. */
struct census_change {
    const struct census *before;
    GArray *tallies;
    GArray *lines; /* struct line_change, weightiest first */
};

struct census_change *census_compare(const struct census *before, const struct census *after);
/* struct line_change, weightiest first. It borrows from the census. */
GArray *census_costly_lines(const struct census *census);
void census_change_free(struct census_change *change);
