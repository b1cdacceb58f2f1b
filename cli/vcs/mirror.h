/* One branch of the project's remote, kept in a bare repository in the user's cache. The project's
 * own repository is only asked for the remote's address and credentials, and is never written. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct mirror;

/* `remote` is the name of a remote of the repository around the current folder, or a URL; NULL
 * means origin. Waits while another process has the same mirror open. */
struct mirror *mirror_open(const char *remote, const char *branch, GError **error);
void mirror_close(struct mirror *mirror);
typedef struct mirror mirror_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mirror_t, mirror_close)

/* A private folder for the caller's files, guarded by the same lock. */
const char *mirror_folder(const struct mirror *mirror);
/* "branch NAME of REMOTE", without credentials. */
const char *mirror_label(const struct mirror *mirror);

/* Gets the branch's newest commit, without its history. A missing branch is no error. */
bool mirror_fetch(struct mirror *mirror, GError **error);
/* The commit that was last fetched or pushed, or NULL if there is no such branch. */
const char *mirror_tip(const struct mirror *mirror);

/* A line "HASH\tPATH" for each file of the tip, sorted by path. */
char **mirror_list(struct mirror *mirror, GError **error);
/* The contents of the file with this hash. */
GBytes *mirror_read(struct mirror *mirror, const char *hash, GError **error);

struct mirror_file {
    const char *path; /* NULL ends a list */
    GBytes *contents;
};

/* Commits the files on top of the tip and pushes that, never by force. Fails with ERROR_BUSY if
 * someone else pushed first, and has then fetched their commit. */
bool mirror_push(struct mirror *mirror, const struct mirror_file *files, const char *message,
                 GError **error);
