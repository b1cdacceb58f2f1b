/* Counts the instructions of a function and its callees, by name and by source line. */
#pragma once
#include "lib/advice/lined_cubin.h"
#include "lib/code/instruction.h"

struct tally {
    const char *label; /* "LDG.128", interned */
    int32_t count;     /* or, in a difference, how many were gained; negative if lost */
    uint8_t kind;      /* enum instruction_kind */
};

struct census_line {
    struct source_line place; /* the user's line; its file is NULL for code without one */
    GArray *tallies;          /* struct tally, in order of label */
    uint8_t depth;            /* of the loops around its deepest instruction that is not cold */
    bool is_hot;
};

/* Padding is left out. */
struct census {
    int32_t total;
    int32_t in_loops; /* and not cold */
    GArray *tallies;
    GArray *lines;    /* struct census_line, by file name and line; empty without a line table */
    GArray *sections; /* the uint32_t numbers of those that hold the code */
};

/* It borrows paths from the cubin. NULL if the architecture is unknown. */
struct census *census_take(const struct lined_cubin *cubin, const struct cubin_function *function);
void census_free(struct census *census);

/* By name, as two builds may have been made in different folders. NULL comes first. */
int source_file_compare(const char *left, const char *right);

/* The tallies that differ. Either may be NULL. */
GArray *tallies_subtract(const GArray *after, const GArray *before);
/* How much a change of one such instruction tends to matter: 1 for moves and integer arithmetic,
 * which come and go with every edit, and more for the rest. */
int tally_weight(const struct tally *tally);
