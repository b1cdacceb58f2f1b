/* Which build a build is judged against: on its target branch the nearest complete one before it,
 * and on any other the nearest from the merge base. The target is the default branch unless the
 * build names one. */
#pragma once
#include "lib/history/ancestry.h"

struct baseline {
    struct build *build; /* NULL if there is none */
    char *reason;        /* why this one, or why none */
    int skipped_commits; /* negative if that cannot be known */
    bool is_first;       /* there is no baseline because nothing was built before */
    bool lacks_history;  /* there is none because the known ancestry has a gap */
};

/* `build` is stored, or else has id 0 and describes a fresh log. A NULL ancestry stands for the
 * stored one. */
struct baseline baseline_find(struct session *session, struct ancestry *ancestry,
                              const struct build *build);
/* For a branch whose target has no build yet: the branch's own first complete build, if any. */
struct baseline baseline_find_first_of_branch(struct session *session, struct ancestry *ancestry,
                                              const struct build *build);
void baseline_clear(struct baseline *baseline);
typedef struct baseline baseline_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(baseline_t, baseline_clear)
