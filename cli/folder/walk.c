#include "cli/folder/walk.h"

#include "cli/files.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct walk *walk_new(void)
{
    struct walk *walk = g_new(struct walk, 1);
    *walk = (struct walk){g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new_with_free_func(g_free), hash_table_of_text(g_free, NULL)};
    return walk;
}

void walk_free(struct walk *walk)
{
    g_ptr_array_unref(walk->roots);
    g_ptr_array_unref(walk->files);
    g_ptr_array_unref(walk->unreadable);
    g_hash_table_unref(walk->linked);
    g_free(walk);
}

/* Another checkout has its own builds, and an environment holds other people's packages. A
 * submodule is part of the project. */
static bool is_foreign_folder(const char *folder)
{
    g_autofree char *dot_git = g_build_filename(folder, ".git", NULL);
    g_autofree char *python = g_build_filename(folder, "pyvenv.cfg", NULL);
    g_autofree char *conda = g_build_filename(folder, "conda-meta", NULL);
    g_autofree char *top = access(dot_git, F_OK) == 0 ? git_top_folder(folder) : NULL;
    return g_strcmp0(top, folder) == 0 || access(python, F_OK) == 0 || access(conda, F_OK) == 0;
}

static bool is_within_root(const struct walk *walk, const char *path)
{
    for (guint i = 0; i < walk->roots->len; i++)
        if (path_within(path, walk->roots->pdata[i]))
            return true;
    return false;
}

/* Where the link leads, unless that is walked anyway, holds the link itself, or is the system's. */
static char *follow(const struct walk *walk, const char *link)
{
    static const char *const system_folders[] = {"/dev",       "/proc",       "/sys",
                                                 "/usr/lib",   "/usr/lib64",  "/usr/bin",
                                                 "/usr/share", "/usr/include"};
    g_autofree char *target = realpath(link, NULL);
    if (!target || is_within_root(walk, target) || path_within(link, target) ||
        g_str_has_prefix(target, "/usr/local/cuda"))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++)
        if (path_within(target, system_folders[i]))
            return NULL;
    return g_steal_pointer(&target);
}

static bool add_folder(struct walk *walk, const char *folder, bool is_linked, GError **error)
{
    g_autoptr(GPtrArray) names = files_list(folder, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct stat status;
        if (lstat(path, &status) != 0 || g_str_equal(names->pdata[i], ".git") ||
            path_is_probe(path))
            continue;
        bool is_link = S_ISLNK(status.st_mode);
        if (is_link) {
            g_autofree char *link = path;
            if (!(path = follow(walk, link)) || stat(path, &status) != 0)
                continue;
        }
        if ((is_link || is_linked) &&
            (is_within_root(walk, path) || !g_hash_table_add(walk->linked, g_strdup(path))))
            continue;
        if (S_ISREG(status.st_mode))
            g_ptr_array_add(walk->files, g_steal_pointer(&path));
        else if (S_ISDIR(status.st_mode) && access(path, R_OK | X_OK) != 0)
            g_ptr_array_add(walk->unreadable, g_steal_pointer(&path));
        else if (S_ISDIR(status.st_mode) && !is_foreign_folder(path) &&
                 !add_folder(walk, path, is_link || is_linked, error))
            return false;
    }
    return names != NULL;
}

bool walk_add_root(struct walk *walk, const char *folder, GError **error)
{
    char *root = realpath(folder, NULL);
    if (!root)
        return fail(error, ERROR_IO, "cannot read %s: %s", folder, g_strerror(errno));
    if (is_within_root(walk, root)) {
        g_free(root);
        return true;
    }
    /* It may hold an earlier root, or what a link has led to. */
    g_autoptr(GHashTable) known = hash_table_of_text(NULL, NULL);
    guint first = walk->files->len;
    for (guint i = 0; i < first; i++)
        g_hash_table_add(known, walk->files->pdata[i]);
    g_ptr_array_add(walk->roots, root);
    bool done = add_folder(walk, root, false, error);
    for (guint i = walk->files->len; first > 0 && i-- > first;)
        if (g_hash_table_contains(known, walk->files->pdata[i]))
            g_ptr_array_remove_index(walk->files, i);
    return done;
}
