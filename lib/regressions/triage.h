/* Accepting and reopening regressions. Each adds to a dated trail, and nothing is ever erased. */
#pragma once
#include "lib/regressions/culprit.h"

enum triage_action {
    TRIAGE_ACCEPT,
    TRIAGE_REOPEN,
    TRIAGE_UNDO, /* restores the status and note from before the last entry */
};

enum triage_expectation {
    EXPECT_ANY,
    EXPECT_OPEN,
    EXPECT_ACCEPTED,
};

struct triage_request {
    int64_t project_id;
    const char *branch;     /* the one whose list the ids are from, or NULL */
    const char *const *ids; /* as culprit_id gives them, ended by NULL */
    enum triage_action action;
    enum triage_expectation expected; /* ERROR_CONFLICT if any of them is otherwise */
    /* For each id, the length of its trail as the caller saw it, and ERROR_CONFLICT if that has
     * grown. Without them (NULL), only its own author may undo a decision. */
    const char *const *revisions;
    const char *note; /* this and `author` may be NULL */
    const char *author;
};

/* Changes all or none. An entry that would only repeat the last one is left out. Returns for each
 * id a struct culprit as it now is, which borrows from `memory`. The reading `session` moves on to
 * the latest snapshot. */
GArray *triage_apply(struct store *store, struct session *session,
                     const struct triage_request *request, struct facts *memory, GError **error);
