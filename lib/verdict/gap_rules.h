/* The rules on what a build holds and its records do not account for. */
#pragma once
#include "lib/verdict/comparison.h"

/* Fails for what is out of date, warns of what is unread, and notes what is left over. */
void judge_gaps(struct comparison *comparison, const struct judge_request *request);

/* Of a kernel that `after` lacks: whether it may only not have been seen, because that build is
 * unfinished or has code that was not read. `before` is the build that had it, or NULL. */
bool kernel_is_unseen(const struct facts *before, const struct facts *after,
                      const struct record *kernel);

/* Of a kernel that `before` lacks: whether it may have been there all the same. */
bool kernel_was_unseen(const struct facts *before, const struct facts *after,
                       const struct record *kernel);
