#include "cli/scratch.h"

#include "cli/files.h"
#include "lib/base/error.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* LD_PRELOAD cannot quote its separators, and /tmp is often mounted noexec. */
char *scratch_folder_new(GError **error)
{
    const char *places[] = {g_get_tmp_dir(), g_get_user_cache_dir(), "/var/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *place = g_canonicalize_filename(places[i], NULL);
        g_autofree char *path = g_build_filename(place, "ptxtrack-XXXXXX", NULL);
        struct statvfs mount;
        if (!strpbrk(path, " :") && g_mkdir_with_parents(place, 0700) == 0 &&
            statvfs(place, &mount) == 0 && !(mount.f_flag & ST_NOEXEC) && g_mkdtemp(path))
            return g_steal_pointer(&path);
    }
    return fail_null(error, ERROR_IO,
                     "no temporary folder can hold a library: set TMPDIR to a writable one that is "
                     "not mounted noexec");
}

void scratch_folder_remove(char *folder)
{
    g_autoptr(GPtrArray) names = files_list(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        unlink(path);
    }
    rmdir(folder);
    g_free(folder);
}

char *scratch_folder_add_library(const char *folder, const struct embedded_file *library,
                                 GError **error)
{
    g_autofree char *path = g_strconcat(folder, "/ptxtrack-", library->name, NULL);
    return g_file_set_contents_full(path, library->bytes, (gssize)library->length,
                                    G_FILE_SET_CONTENTS_NONE, 0700, error)
               ? g_steal_pointer(&path)
               : NULL;
}

static char **append_to_variable(char **environment, const char *name, const char *value)
{
    const char *old = g_environ_getenv(environment, name);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);
    return g_environ_setenv(environment, name, joined, true);
}

char **scratch_preload(char **environment, const char *library)
{
    /* Sanitized programs otherwise refuse to start after a preloaded library. */
    environment = append_to_variable(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return append_to_variable(environment, "LD_PRELOAD", library);
}
