#include "cli/folder/deletions.h"

#include "cli/vcs/git.h"
#include "lib/base/hash.h"

#include <string.h>

#define RENAMES_MAX 100

static void deletion_free(void *data)
{
    struct deletion *deletion = data;
    g_free(deletion->name);
    g_free(deletion->renamed_to);
    g_free(deletion);
}

/* `listing` has lines of "D\tNAME" and "R100\tNAME\tNEW", with names below `prefix`. */
static void add_deletions(struct deletions *deletions, const char *prefix, char *listing)
{
    for (char *line; (line = strsep(&listing, "\n"));) {
        strsep(&line, "\t");
        const char *below = strsep(&line, "\t");
        g_autofree char *name = below ? g_strconcat(prefix, below, NULL) : NULL;
        struct tracked_file *again = checkout_find_name(deletions->checkout, name);
        if (!name || (again && checkout_time(again) != PATH_ABSENT))
            continue;
        GPtrArray *namesakes = g_hash_table_lookup(deletions->by_file_name, path_name(name));
        if (!namesakes)
            g_hash_table_insert(deletions->by_file_name, g_strdup(path_name(name)),
                                namesakes = g_ptr_array_new_with_free_func(deletion_free));
        struct deletion deletion = {g_strdup(name), line ? g_strconcat(prefix, line, NULL) : NULL};
        g_ptr_array_add(namesakes, g_memdup2(&deletion, sizeof deletion));
    }
}

/* `prefix` is empty for the top, and a submodule's name with a slash otherwise. */
static void read_repository(struct deletions *deletions, const char *prefix)
{
    g_autofree char *top = g_build_filename(deletions->checkout->top, prefix, NULL);
    g_autofree char *edited = git_run(top, NULL, GIT_PLAIN_LISTING, "diff", "--name-status", "-M",
                                      "--diff-filter=DR", "HEAD", "--", "*.cu", "*.ptx", NULL);
    add_deletions(deletions, prefix, edited);
    g_autofree char *deleted = git_run(top, NULL, GIT_PLAIN_LISTING, "log", "--name-status", "-M",
                                       "--format=", "--diff-filter=DR", "--max-count=200", "HEAD",
                                       "--", "*.cu", "*.ptx", NULL);
    add_deletions(deletions, prefix, deleted);
    /* The files of other branches that were built here are gone, though no commit deleted them. */
    g_autofree char *elsewhere =
        git_run(top, NULL, GIT_PLAIN_LISTING, "log", "--name-status", "--no-renames",
                "--format=", "--root", "--diff-filter=A", "--max-count=200", "--reflog", "--not",
                "HEAD", "--", "*.cu", "*.ptx", NULL);
    add_deletions(deletions, prefix, elsewhere);
}

/* Only those that hold sources, as a project may have dozens of others with long histories. */
static void read_submodules(struct deletions *deletions)
{
    const struct checkout *checkout = deletions->checkout;
    g_autoptr(GHashTable) seen = hash_table_of_text(g_free, NULL);
    for (guint i = 0; i < checkout->files->len; i++) {
        const char *name = ((struct tracked_file *)checkout->files->pdata[i])->name;
        for (const char *end = name;
             path_has_suffix(name, SOURCE_SUFFIXES) && (end = strchr(end, '/'));) {
            g_autofree char *prefix = g_strndup(name, ++end - name);
            g_autofree char *dot_git = g_build_filename(checkout->top, prefix, ".git", NULL);
            if (g_hash_table_add(seen, g_strdup(prefix)) &&
                g_file_test(dot_git, G_FILE_TEST_EXISTS))
                read_repository(deletions, prefix);
        }
    }
}

const GPtrArray *deletions_find(struct deletions *deletions, const char *file_name)
{
    if (!deletions->checkout)
        return NULL;
    if (!deletions->by_file_name) {
        deletions->by_file_name = hash_table_of_text(g_free, (GDestroyNotify)g_ptr_array_unref);
        read_repository(deletions, "");
        read_submodules(deletions);
    }
    return g_hash_table_lookup(deletions->by_file_name, file_name);
}

const char *deletions_present_name(struct deletions *deletions, const struct deletion *deletion)
{
    const char *name = deletion->renamed_to;
    for (int step = 0; name && step < RENAMES_MAX; step++) {
        if (checkout_find_name(deletions->checkout, name))
            return name;
        const GPtrArray *namesakes = deletions_find(deletions, path_name(name));
        const char *next = NULL;
        for (guint i = 0; namesakes && !next && i < namesakes->len; i++)
            if (g_str_equal((deletion = namesakes->pdata[i])->name, name))
                next = deletion->renamed_to;
        name = next;
    }
    return NULL;
}

void deletions_clear(struct deletions *deletions)
{
    g_clear_pointer(&deletions->by_file_name, g_hash_table_unref);
}
