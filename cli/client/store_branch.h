/* History in a git branch. Operations run on a local database that is made from the branch's
 * journal and can be thrown away; one that changes it is added to the journal and pushed. */
#pragma once
#include "cli/client/journal.h"

struct store_branch;

/* Fetches the branch from PTXTRACK_STORE_REMOTE or origin. Others on this machine wait until it is
 * closed. Fails if it has lost changes that this machine saw in it. */
struct store_branch *store_branch_open(const char *name, GError **error);
void store_branch_close(struct store_branch *branch);
typedef struct store_branch store_branch_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store_branch_t, store_branch_close)

/* Opens a branch that has lost changes, with the journal that this machine last saw. `replaced`
 * gets the remote's journal, even on failure. Nothing is pushed until the second call. */
struct store_branch *store_branch_begin_restoring(const char *name, struct journal **replaced,
                                                  GError **error);
bool store_branch_finish_restoring(struct store_branch *branch, GError **error);

/* As api_stream, with checked parameters. A pull request's upload is not pushed: it answers with
 * "stored": "unstored", and only `check` and `build` of that commit on this machine see it. */
json_t *store_branch_call(struct store_branch *branch, const struct operation *operation,
                          struct api_request call, GError **error);

/* The local database, up to date. */
struct api *store_branch_api(struct store_branch *branch, GError **error);
struct journal *store_branch_journal(const struct store_branch *branch);
const char *store_branch_label(const struct store_branch *branch);
