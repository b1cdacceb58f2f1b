/* A sum over the lines of a work tree's device code. A change moves it by the same amount wherever
 * it is applied, so two sums tell a change after a rebase or a squash, even in a depth-1 clone. */
#pragma once
#include "cli/vcs/checkout.h"

#include <stdint.h>

/* Covers the .cu files and what they may include. `flags` is from build_files_digest_flags. */
uint32_t line_sum_of_checkout(struct checkout *checkout, GHashTable *flags);
