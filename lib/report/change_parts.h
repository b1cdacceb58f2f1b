/* What the reports of a comparison say of one change. Free every `char *`. */
#pragma once
#include "lib/report/verdict_view.h"

/* Whether it fails or warns, in the template and architecture of `first`. */
bool change_is_in_group(const struct change_view *change, const struct change_view *first);

/* The order in which a report for people lists changes. */
enum interest {
    INTEREST_FAILS,
    INTEREST_WARNS,
    INTEREST_WAIVED,
    INTEREST_TIME_MOVED,
    INTEREST_LAUNCHED,      /* any of the next three, in a kernel that a profile saw */
    INTEREST_FIGURES_MOVED, /* those that can cost speed */
    INTEREST_CAME_OR_WENT,
    INTEREST_NEW_CODE,
    INTEREST_LEAST,
    INTEREST_COUNT,
};

enum interest change_interest(const struct change_view *change);

/* Its file and GPU time, and how it was matched if not by symbol: "norm.cu; was f<1>, matched by
 * template". Empty if there is nothing to say. */
char *change_origin(const struct change_view *change);
/* What a new kernel takes; NULL for any other change. */
char *change_arrival(const struct change_view *change);
/* Every finding on one line, or what became of a kernel without any. */
char *change_outcome(const struct change_view *change);
/* "NAME on ARCH". */
char *change_title(const struct change_view *change);

/* "defined at" "k.cu:12" "", or "spills at" "k.cu:30" ": 96 bytes of stores, 48 of loads". */
struct line_sentence {
    const char *opening;
    char *place;
    const char *url; /* of the place, or NULL */
    char *ending;
};

/* An array of struct line_sentence, which borrows from the change. Empty if no lines are known. */
GArray *change_line_sentences(const struct change_view *change);
