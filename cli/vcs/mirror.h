/* One branch of the project's remote, kept in the user's cache. */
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

/* Gets the branch's newest commit, without its history. A missing branch is no error, and an outage
 * is waited for. */
bool mirror_fetch(struct mirror *mirror, GError **error);
/* The commit that was last fetched or made, or NULL if there is no such branch. */
const char *mirror_tip(const struct mirror *mirror);
/* The commit that this machine last pushed or chose to keep, whatever has become of the branch
 * since. NULL if there is none. */
const char *mirror_kept_tip(const struct mirror *mirror);
bool mirror_keep_tip(struct mirror *mirror, GError **error);

struct listed_file {
    char *path;
    char *id; /* equal for equal contents */
};

/* The commit's files as struct listed_file, sorted by path. A NULL commit has none. */
GArray *mirror_list(struct mirror *mirror, const char *commit, GError **error);
GBytes *mirror_read(struct mirror *mirror, const char *id, GError **error);

struct mirror_file {
    const char *path; /* NULL ends a list */
    GBytes *contents;
};

/* Commits the files, of any size, on top of the tip. */
bool mirror_commit(struct mirror *mirror, const struct mirror_file *files, const char *message,
                   GError **error);
/* Commits the kept tip's files on top of the tip, whose own files move into a folder. */
bool mirror_commit_kept_files(struct mirror *mirror, GError **error);
/* Pushes the tip, never by force, and waits for an outage. Fails with ERROR_BUSY if the change must
 * be made again after a fetch, as when someone else pushed first. */
bool mirror_push(struct mirror *mirror, GError **error);
