/* What is known of git's ancestry. */
#pragma once
#include "lib/store/store.h"

#include <stdint.h>

/* 0 if there is none. */
int64_t store_find_commit(struct session *session, int64_t project_id, const char *sha);
int64_t store_intern_commit(struct session *session, int64_t project_id, const char *sha);

/* First parent first. Empty if none is known. */
GPtrArray *store_commit_parents(struct session *session, int64_t project_id, const char *sha);
/* Replaces those that were known. `parents` ends with NULL. */
void store_set_commit_parents(struct session *session, int64_t project_id, const char *sha,
                              char *const *parents);
/* Whether the commit is a parent of another, or some build's known ancestor. */
bool store_commit_has_descendants(struct session *session, int64_t commit_id);

/* NULL if git never said where the commit left that branch. */
char *store_merge_base(struct session *session, int64_t project_id, const char *sha,
                       const char *branch);
void store_set_merge_base(struct session *session, int64_t project_id, const char *sha,
                          const char *branch, const char *base);
