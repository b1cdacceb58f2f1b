/* How regressions stand in a branch's newest complete build. */
#pragma once
#include "lib/history/regression_index.h"
#include "lib/regressions/culprit.h"

/* It borrows both. */
struct standings *standings_open(struct session *session, const struct regression_index *index);
void standings_close(struct standings *standings);
typedef struct standings standings_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(standings_t, standings_close)

/* One of the index's own regressions, with what is so today. It borrows from `memory`. */
struct culprit standing_of(struct standings *standings, const struct regression *regression,
                           struct facts *memory);

/* The open regressions that a branch has from before it forked, newest first: an array of struct
 * culprit that borrows from `memory`. `trunk` is the default branch's index; `arch` may be NULL. */
GArray *standings_inherited(struct standings *standings, const struct regression_index *trunk,
                            const char *arch, struct facts *memory);
