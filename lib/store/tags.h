/* Tags: the names of releases. A tag belongs to a commit, and so to its builds of every variant. */
#pragma once
#include "lib/store/store.h"

#include <stdint.h>

/* A tag that names another commit already is left alone, unless it is to `move`. */
void store_set_tag(struct session *session, int64_t project_id, const char *name,
                   const char *commit, bool move);
/* Returns false if there was no such tag. */
bool store_delete_tag(struct session *session, int64_t project_id, const char *name);
/* The commit that it names, or NULL. */
char *store_find_tag(struct session *session, int64_t project_id, const char *name);
/* The tags whose commits have a build, the newest commit first. */
GPtrArray *store_list_tags(struct session *session, int64_t project_id);
/* The ids of the builds that have a tag, newest first. `variant` may be NULL. */
GArray *store_list_tagged_builds(struct session *session, int64_t project_id, const char *variant);
