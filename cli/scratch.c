#include "cli/scratch.h"

#include <string.h>
#include <sys/statvfs.h>

/* LD_PRELOAD cannot quote its separators, and /tmp is often mounted noexec. */
char *scratch_folder_new(GError **error)
{
    const char *places[] = {g_get_tmp_dir(), g_get_user_cache_dir(), "/var/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *place = g_canonicalize_filename(places[i], NULL);
        struct statvfs mount;
        bool suits = !strpbrk(place, " :") && g_mkdir_with_parents(place, 0700) == 0 &&
                     statvfs(place, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
        char *folder = suits ? temporary_folder_new(place, NULL) : NULL;
        if (folder)
            return folder;
    }
    return fail_null(error, ERROR_IO,
                     "no temporary folder can hold a library: set TMPDIR to a writable one that is "
                     "not mounted noexec");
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
