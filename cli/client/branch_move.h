/* Repeats a store branch's journal on a server or database. */
#pragma once
#include "cli/client/client.h"

struct branch_move_counts {
    size_t sent;
    size_t refused; /* each is reported; what the destination already holds is not among them */
};

/* The destination is the invocation's. Stops if it cannot be reached or the token is refused;
 * running it again stores no build twice. */
bool branch_move(struct store_branch *branch, const struct invocation *destination,
                 struct branch_move_counts *counts, GError **error);
