/* The .cu files of a commit, each with a few characters that change when its contents do. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define SOURCE_VERSION_LENGTH 8
#define SOURCE_VERSIONS_MAX 20000
/* In place of a path: the version is the sum over all their lines (cli/vcs/line_sum.h). */
#define SOURCE_LINE_SUM "#lines"

struct source_versions {
    GPtrArray *paths;    /* from the top of the repository; none if git was not asked */
    GString *versions;   /* SOURCE_VERSION_LENGTH characters for each path */
    GHashTable *by_name; /* a path's last part to the indexes of the paths that end in it */
};

struct source_versions *source_versions_new(void);
void source_versions_free(struct source_versions *files);
typedef struct source_versions source_versions_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_versions_t, source_versions_free)

/* Takes the first SOURCE_VERSION_LENGTH characters of `version`. */
void source_versions_add(struct source_versions *files, const char *version, const char *path);

enum source_change {
    SOURCE_SAME_OR_UNKNOWN,
    SOURCE_CHANGED,
    SOURCE_DELETED,
};

/* What became of the file that a record names as its `source`. */
enum source_change source_versions_compare(const struct source_versions *before,
                                           const struct source_versions *after, const char *source);

/* The SOURCE_VERSION_LENGTH characters, with no NUL after them, of the one file that a record's
 * `source` can mean; else NULL. */
const char *source_versions_find(const struct source_versions *files, const char *source);
