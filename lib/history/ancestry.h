/* Git's ancestry: what a request tells, over what is stored. */
#pragma once
#include "lib/api/api.h"
#include "lib/store/builds.h"

// clang-format off
#define ANCESTRY_PARAMETERS \
    {"parent", PARAMETER_LIST, "The commit's parents, first parent first"}, \
    {"ancestry", PARAMETER_LIST, "Lines as from 'git rev-list --parents'"}, \
    {"known_ancestor", PARAMETER_LABEL, "An ancestor, for where the ancestry runs out"}, \
    {"target_branch", PARAMETER_LABEL, "The branch that this one is merged into"}
// clang-format on

/* `params` may be NULL. Its "parent" list is that of `commit`. */
struct ancestry *ancestry_new(struct session *session, int64_t project_id, const char *commit,
                              const json_t *params, GError **error);
void ancestry_free(struct ancestry *ancestry);
typedef struct ancestry ancestry_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ancestry_t, ancestry_free)

/* Ended by NULL, and valid as long as the ancestry. */
char *const *ancestry_parents(struct ancestry *ancestry, const char *commit);

/* Stores what is new. Stored parents stay, except the commit's own under `replace`. Sets
 * `*reordered` if that may change the order of stored builds. */
bool ancestry_store(struct ancestry *ancestry, const char *commit, bool replace, bool *reordered,
                    GError **error);

/* The commits between two along first parents, newest first; NULL if they are not known. */
GPtrArray *ancestry_between(struct session *session, const struct build *older,
                            const struct build *newer);
