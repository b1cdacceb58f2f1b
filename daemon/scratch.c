#include "daemon/scratch.h"

#include "lib/base/temporary.h"

#include <unistd.h>

#define INFIX "-scratch-"

char *scratch_path(const char *database_path)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strconcat(database_path, INFIX, unique, NULL);
}

int scratch_open(const char *database_path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(database_path);
    return temporary_file_open(folder, error);
}

void scratch_sweep(const char *database_path)
{
    g_autofree char *folder = g_path_get_dirname(database_path);
    g_autofree char *database_name = g_path_get_basename(database_path);
    g_autofree char *prefix = g_strconcat(database_name, INFIX, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
}
