/* Access tokens, of which only a digest is stored. */
#pragma once
#include "lib/base/json.h"
#include "lib/store/store.h"

/* False if the name is taken. `project` is NULL for a token of all projects. */
bool tokens_add(struct session *session, const char *name, const char *digest, const char *access,
                const char *project);
/* False if there is none of that name. */
bool tokens_remove(struct session *session, const char *name);
void tokens_remove_of_project(struct session *session, const char *project);
/* Objects with name, access, project and created: all tokens, or the one with this digest. */
json_t *tokens_list(struct session *session, const char *digest_or_null);
