/* Repeats a store branch's journal on a server, a database or the branch itself. */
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

/* Gives a branch back the journal that this machine last saw, and repeats on top of that what has
 * been stored since it was lost. One push does it, without force. Returns the open branch. */
struct store_branch *branch_restore(const char *name, struct branch_move_counts *counts,
                                    GError **error);
