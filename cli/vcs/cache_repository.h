/* A bare repository in the user's cache, whose remote "store" is the project's. The project's own
 * repository is only asked for that remote's address and credentials, and is never written. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct cache_repository {
    char *folder;       /* private, and locked while this is open */
    char *address;      /* the remote's, without secrets */
    char *url;          /* with them */
    char *push_url;     /* NULL if it is the same */
    char *top;          /* where git runs, since a remote's path may be relative to it */
    char **environment; /* leads git here */
    bool is_sha256;
    int lock;
};

/* `remote` is the name of a remote of the repository around the current folder, or a URL; NULL
 * means origin. Each `branch_ref` has a repository of its own. Waits while another process has it
 * open. */
struct cache_repository *cache_repository_open(const char *remote, const char *branch_ref,
                                               GError **error);
void cache_repository_close(struct cache_repository *repository);
typedef struct cache_repository cache_repository_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cache_repository_t, cache_repository_close)

#define GIT(...) ((const char *const[]){"git", __VA_ARGS__, NULL})

/* Runs git there and returns its output, without the last line break. The error is what git said,
 * without secrets. `input` may be NULL. */
char *cache_repository_run(const struct cache_repository *repository, FILE *input,
                           const char *const *argv, GError **error);

/* The object format starts as that of the project's clone. If git's message says that the remote
 * has the other one, this changes over to a repository of that format and returns true. */
bool cache_repository_follow_format(struct cache_repository *repository, const char *git_message);
