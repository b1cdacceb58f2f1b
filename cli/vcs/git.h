/* Questions to the git repository around a folder. Free every result. */
#pragma once
#include "lib/base/json.h"

/* The fewest digits that are taken for the start of a hash. */
#define GIT_ABBREVIATION_LEAST 7

/* Arguments that keep settings of the user's out of a listing of files or commits. */
#define GIT_PLAIN_LISTING "-c", "core.quotePath=false", "-c", "log.showSignature=false"

/* Runs git with the arguments up to NULL. Returns its output without the blanks around it. */
char *git_run(const char *folder, GError **error, ...) G_GNUC_NULL_TERMINATED;
char *git_run_list(const char *folder, const char *const *arguments, GError **error);

/* For a command that talks to a remote: it can ask the user nothing, and has a limited time. */
char *git_run_unattended(const char *folder, const char *const *arguments, GError **error);

char *git_subject(const char *folder, const char *commit);

/* The full hash; NULL if git does not know `ref` as a commit. */
char *git_resolve_commit(const char *folder, const char *ref);
/* The same, with an error that names `ref`. */
char *git_require_commit(const char *folder, const char *ref, GError **error);

/* The top of the work tree that holds the absolute `path`, or NULL. A submodule belongs to the
 * repository around it. Starts no process, as every compile asks. */
char *git_top_folder(const char *path);

/* From the CI service or origin's URL, else the top folder. NULL outside a repository and CI. */
char *git_project_name(const char *folder);

/* The branch that origin's HEAD names, or NULL. If origin is a work tree, main or master first. */
char *git_default_branch(const char *folder);

/* The branch that `commit` is on: for HEAD the one checked out; else the default branch if that
 * holds it, else another. NULL if none does. */
char *git_branch_of(const char *folder, const char *commit);

/* The parents of a commit at the edge of a shallow clone, each after a blank; else empty. */
char *git_hidden_parents(const char *folder, const char *commit);

/* Lines of a tag's name, a blank and its commit. */
char **git_list_tags(const char *folder);

/* Appends lines as from `git rev-list --parents`, the commit's own first, with the parents that a
 * shallow clone hides. Returns whether they are the whole history. */
bool git_append_ancestry(const char *folder, const char *commit, json_t *lines);
