/* Git's ancestry: what is stored of it, overlaid with what a client has just sent. */
#pragma once
#include "lib/store/builds.h"

/* Starts with the stored ancestry alone, which it reads as needed. */
struct ancestry *ancestry_open(struct session *session, int64_t project_id);
void ancestry_close(struct ancestry *ancestry);
typedef struct ancestry ancestry_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ancestry_t, ancestry_close)

/* Copies `parents`, which ends with NULL. An empty list says nothing, since a shallow clone shows
 * its oldest commit without parents. */
bool ancestry_add(struct ancestry *ancestry, const char *commit, const char *const *parents,
                  GError **error);

/* First parent first, ended by NULL, and valid until the next ancestry_add. */
char *const *ancestry_parents(struct ancestry *ancestry, const char *commit);

/* Says that `base` is the newest commit that `commit` shares with `branch`. */
void ancestry_add_merge_base(struct ancestry *ancestry, const char *commit, const char *branch,
                             const char *base);
/* NULL if git never said. Free it. `*is_stored` tells that git said so at an earlier time. */
char *ancestry_merge_base(struct ancestry *ancestry, const char *commit, const char *branch,
                          bool *is_stored);

/* Whether `ancestor` is known to be `commit` or to lie behind it, along any parents. */
bool ancestry_reaches(struct ancestry *ancestry, const char *commit, const char *ancestor);

/* Stores what was added. Stored parents stay as they are; if those of `commit` differ, that is an
 * error, or with `replace` a correction. Sets `*reordered` if stored builds may change order. */
bool ancestry_store(struct ancestry *ancestry, const char *commit, bool replace, bool *reordered,
                    GError **error);

/* The commits between two along first parents, newest first; NULL if they are not known. */
GPtrArray *ancestry_between(struct session *session, const struct build *older,
                            const struct build *newer);
