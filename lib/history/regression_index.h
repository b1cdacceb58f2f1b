/* Derives a branch's regressions and totals, build by build, and keeps them in the store. The index
 * of the default branch covers all its history; another branch's starts where that forked. */
#pragma once
#include "lib/history/branch_history.h"

/* For ingest: adds the last few builds. More than that waits until someone asks. */
bool regression_index_keep_up(struct session *session, const struct branch_history *history,
                              GError **error);

struct regression_index {
    int64_t id; /* 0 if no build is complete */
    struct branch_history *history;
    struct policy *policy; /* the branch's newest */
    bool deriving;         /* it has only the recent builds, and so may lack older regressions */
};

/* Brings an index up to date, which may move the reading `session` on to a later snapshot. A NULL
 * branch or variant is the default one. */
struct regression_index *regression_index_open(struct store *store, struct session *session,
                                               int64_t project_id, const char *branch,
                                               const char *variant, GError **error);
/* The same, but where many builds are still to be derived, it takes the recent ones alone and
 * leaves the rest to regression_index_derive_pending. */
struct regression_index *regression_index_open_recent(struct store *store, struct session *session,
                                                      int64_t project_id, const char *branch,
                                                      const char *variant, GError **error);
void regression_index_close(struct regression_index *index);
typedef struct regression_index regression_index_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(regression_index_t, regression_index_close)

/* Finishes what regression_index_open_recent left, unless another thread sets `*stop`. */
bool regression_index_derive_pending(struct store *store, const int *stop, GError **error);
