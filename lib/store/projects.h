/* Projects, their branches and variants, and their policy texts. */
#pragma once
#include "lib/store/store.h"

#include <stdint.h>

#define DEFAULT_VARIANT "default"

/* 0 if there is none. */
int64_t store_find_project(struct session *session, const char *name);
int64_t store_add_project(struct session *session, const char *name);
GPtrArray *store_list_projects(struct session *session);
void store_delete_project(struct session *session, int64_t project_id);

/* As declared; else main or master if built; else the first branch built; else "main". */
char *store_default_branch(struct session *session, int64_t project_id);
void store_declare_default_branch(struct session *session, int64_t project_id, const char *branch);
/* Declares it only where none is declared and neither main nor master has a build. */
void store_guess_default_branch(struct session *session, int64_t project_id, const char *branch);
bool store_branch_has_builds(struct session *session, int64_t project_id, const char *branch);
/* DEFAULT_VARIANT, unless the branch has only others: then, of those that its newest commit was
 * built in, the first by name. */
char *store_default_variant(struct session *session, int64_t project_id, const char *branch);

/* The one with the newest build first. */
GPtrArray *store_list_branches(struct session *session, int64_t project_id);
GPtrArray *store_list_variants(struct session *session, int64_t project_id);
GPtrArray *store_list_branch_variants(struct session *session, int64_t project_id,
                                      const char *branch);

/* Id 0 is no policy, and NULL text. Ids are never used again. */
int64_t store_intern_policy(struct session *session, int64_t project_id, const char *text);
char *store_policy_text(struct session *session, int64_t policy_id);

void store_queue_webhook(struct session *session, const char *payload);
